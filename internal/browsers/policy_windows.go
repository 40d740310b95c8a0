package browsers

import "golang.org/x/sys/windows/registry"

// registryPolicy looks under the machine's policies, and then under the user's.
func registryPolicy(vendorKey string) string {
	path := `SOFTWARE\Policies\` + vendorKey
	for _, hive := range []struct {
		name string
		key  registry.Key
	}{{"HKEY_LOCAL_MACHINE", registry.LOCAL_MACHINE}, {"HKEY_CURRENT_USER", registry.CURRENT_USER}} {
		key, err := registry.OpenKey(hive.key, path, registry.QUERY_VALUE)
		if err != nil {
			continue
		}
		dir, _, _ := key.GetStringValue(userDataPolicy) // empty if it is not set
		key.Close()
		if dir != "" {
			return hive.name + `\` + path
		}
	}
	return ""
}
