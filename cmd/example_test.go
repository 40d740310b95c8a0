package cmd_test

import (
	"context"
	"fmt"
	"os"

	"recached/cmd"
)

// This runs a command inside the program, and gets its exit code.
func ExampleRun() {
	env := cmd.Environment{Stdout: os.Stdout, Stderr: os.Stderr}
	code := cmd.Run(context.Background(), env, "diff", "../fixtures/lost-edit.json", "../fixtures/lost-edit.json")
	fmt.Println("exit code", code)
	// Output:
	// No differences at 2025-03-14T09:10:00Z.
	// exit code 0
}
