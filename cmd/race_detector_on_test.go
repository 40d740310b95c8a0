//go:build race

package cmd_test

const raceDetectorOn = true
