//go:build race

package rig

// RaceDetectorOn says whether the tests were built with -race.
const RaceDetectorOn = true
