// Grid writes the problem of a MATPOWER case to a folder.
package main

import (
	"log"
	"os"

	"github.com/spf-project/spf/pipelines/internal/matpower"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("grid: ")
	if len(os.Args) != 3 {
		log.Fatal("usage: grid CASE.m FOLDER")
	}
	files, err := matpower.Convert(os.Args[1])
	if err == nil {
		_, err = files.Write(os.Args[2])
	}
	if err != nil {
		log.Fatal(err)
	}
}
