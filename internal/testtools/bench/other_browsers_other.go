//go:build unix && !linux

package main

import "fmt"

func (b *bench) measureOtherBrowsers() error {
	fmt.Println("\nFirefox's and WebKit's files are measured only on Linux.")
	return nil
}
