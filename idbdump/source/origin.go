package source

import (
	"net/url"
	"strings"

	"recached/idbdump/internal/driver"
)

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// normaliseOrigin spells an origin as browsers do. People type it with a path, in capitals or with a default port.
// A bare host stays a bare host, and a partition, which starts with "^", stays as it is.
func normaliseOrigin(typed string) (string, error) {
	typed, partition, hasPartition := strings.Cut(strings.TrimSpace(typed), "^")
	if hasPartition {
		partition = "^" + partition
	}
	if !strings.Contains(typed, "://") {
		return strings.ToLower(strings.TrimSuffix(typed, "/")) + partition, nil
	}
	address, err := url.Parse(typed)
	if err != nil {
		return "", driver.UsageError(ErrNeedsOrigin, "%q is not an origin. Write it as https://app.example.com", typed)
	}
	host := strings.TrimSuffix(strings.ToLower(address.Host), defaultPorts[address.Scheme])
	return address.Scheme + "://" + host + partition, nil
}

// originMatches reports whether a query's Origin asks for a store. An origin or a host matches every partition.
func originMatches(wanted, origin, partition string) bool {
	_, host, _ := strings.Cut(origin, "://")
	return wanted == "" || wanted == origin || wanted == host || wanted == origin+partition
}
