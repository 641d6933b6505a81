package main

import (
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// stricter lists what Canontra refuses, as the compiler does, though go/parser lets it through.
var stricter = []string{"only names can stand before `:=`"}

// pieces are what a mutant may gain.
var pieces = append(strings.Fields(`( ) [ ] { } , ; : . ... = := <- * & | ~ + ++ += == && ! x _ 1 0x 1_ 08 1.e
	0x1p 'a' '' "s" "\q" func type var const struct interface map chan range case default if else for switch select go
	defer return goto break import package`), "\n", "/* */", "/*\n*/")

// compareSyntax checks that both parsers accept the same files, as they are and with one token changed.
func compareSyntax(devtools string, files []string, mutants int, seed uint64) bool {
	scratch, err := os.MkdirTemp("", "oracle")
	check(err)
	defer os.RemoveAll(scratch)
	random := rand.New(rand.NewPCG(seed, 0))
	accepted, refused, wrong := 0, 0, 0
	for batch := range slices.Chunk(files, 20) {
		paths, labels := slices.Clone(batch), slices.Clone(batch)
		for _, path := range batch {
			source, err := os.ReadFile(path)
			check(err)
			for i := 0; i < mutants && len(source) < 8000; i++ {
				mutant, change := mutate(source, random)
				copyPath := filepath.Join(scratch, fmt.Sprintf("%d.go", len(paths)))
				check(os.WriteFile(copyPath, mutant, 0o600))
				paths, labels = append(paths, copyPath), append(labels, path+": "+change)
			}
		}
		reports := analyse(devtools, paths)
		for i, path := range paths {
			_, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			ours := reports[path].Error
			switch {
			case err != nil && ours != "":
				refused++
			case err == nil && (ours == "" || slices.ContainsFunc(stricter, func(s string) bool { return strings.Contains(ours, s) })):
				accepted++
			default:
				wrong++
				fmt.Printf("%s\n  go/parser: %v\n  canontra: %s\n", labels[i], err, ours)
			}
		}
	}
	fmt.Printf("go/parser: both accept %d files, both refuse %d, %d disagreements\n", accepted, refused, wrong)
	return wrong == 0 && accepted > 0
}

// mutate drops, replaces or inserts one token.
func mutate(source []byte, random *rand.Rand) ([]byte, string) {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var lexer scanner.Scanner
	lexer.Init(file, source, nil, 0)
	spans := [][2]int{{0, 0}}
	for position, kind, literal := lexer.Scan(); kind != token.EOF; position, kind, literal = lexer.Scan() {
		if literal == "" {
			literal = kind.String()
		}
		start := file.Offset(position)
		spans = append(spans, [2]int{start, min(start+len(literal), len(source))})
	}
	span := spans[random.IntN(len(spans))]
	piece := " " + pieces[random.IntN(len(pieces))] + " "
	switch random.IntN(3) {
	case 0:
		piece = " "
	case 1:
		span[1] = span[0]
	}
	mutant := slices.Concat(source[:span[0]], []byte(piece), source[span[1]:])
	return mutant, fmt.Sprintf("%q", mutant[max(span[0]-40, 0):min(span[0]+40, len(mutant))])
}
