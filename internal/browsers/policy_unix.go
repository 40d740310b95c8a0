//go:build unix

package browsers

// registryPolicy finds nothing, since only Windows has a registry.
func registryPolicy(string) string { return "" }
