// Command oracles compares Canontra's Go front end with Go's own parser and type checker.
//
//	go run . [-mutants N] [-seed N] syntax|bindings DEVTOOLS FOLDER...
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
)

// report is one line of `devtools bindings`.
type report struct {
	Path  string
	Error string
	Names []struct {
		Name, Kind  string
		Offset, End int
		Binding     *struct {
			Offset  int
			Scope   string
			Renamed bool
		}
	}
}

func main() {
	mutants := flag.Int("mutants", 0, "broken copies to try of each small file")
	seed := flag.Uint64("seed", 0, "picks the mutants")
	flag.Parse()
	if flag.NArg() < 3 {
		log.Fatal("usage: go run . [-mutants N] [-seed N] syntax|bindings DEVTOOLS FOLDER...")
	}
	devtools, files := flag.Arg(1), goFiles(flag.Args()[2:])
	var agreed bool
	switch flag.Arg(0) {
	case "syntax":
		agreed = compareSyntax(devtools, files, *mutants, *seed)
	case "bindings":
		agreed = compareBindings(devtools, files)
	default:
		log.Fatalf("unknown comparison %q", flag.Arg(0))
	}
	if !agreed {
		log.Fatal("the comparison failed")
	}
}

func goFiles(roots []string) []string {
	var files []string
	for _, root := range roots {
		check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, ".go") {
				files = append(files, path)
			}
			return err
		}))
	}
	return files
}

// analyse gives Canontra's view of some files, by path.
func analyse(devtools string, files []string) map[string]report {
	output, err := exec.Command(devtools, append([]string{"bindings"}, files...)...).Output()
	if err != nil {
		log.Fatal(fmt.Errorf("devtools on %s and others: %w", files[0], err))
	}
	reports := map[string]report{}
	for line := range bytes.Lines(output) {
		var one report
		check(json.Unmarshal(line, &one))
		reports[one.Path] = one
	}
	return reports
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
