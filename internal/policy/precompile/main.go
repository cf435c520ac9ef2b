// Command precompile writes the compiled built-in policies to the file that its argument names. `go generate ./policies` runs it.
package main

import (
	"log"
	"os"

	"ecsaudit/internal/output"
	"ecsaudit/internal/policy"
)

func main() {
	compiled, err := policy.Precompile()
	if err == nil {
		err = output.WriteFile(os.Args[1], []byte(compiled))
	}
	if err != nil {
		log.Fatal(err)
	}
}
