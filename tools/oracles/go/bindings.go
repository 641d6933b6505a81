package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
)

// compareBindings checks that each identifier means the same local declaration, or none, to both.
func compareBindings(devtools string, files []string) bool {
	fileSet := token.NewFileSet()
	// Other packages matter only for telling a literal's keys apart, so errors are passed over.
	config := types.Config{Importer: importer.ForCompiler(fileSet, "source", nil), FakeImportC: true, Error: func(error) {}}
	compared, locals, wrong := 0, 0, 0
	for _, group := range packages(fileSet, files) {
		info := types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
		checked, _ := config.Check("p", fileSet, group, &info)
		var paths []string
		for _, file := range group {
			paths = append(paths, fileSet.File(file.Pos()).Name())
		}
		ours := localDeclarations(analyse(devtools, paths))
		for _, objects := range []map[*ast.Ident]types.Object{info.Defs, info.Uses} {
			for name, object := range objects {
				if object == nil || name.Name == "_" || isEmbeddedField(object, name) {
					continue
				}
				at := fileSet.PositionFor(name.Pos(), false)
				want := -1
				if isLocal(object, checked) {
					want = fileSet.PositionFor(object.Pos(), false).Offset
					locals++
				}
				got, found := ours[place{at.Filename, at.Offset}]
				compared++
				// A key that may be a field resolves to the local of its name, only so that this is kept.
				if found && got.offset != want && !(got.isKeptKey && want == -1) || !found && want != -1 {
					wrong++
					fmt.Printf("%s: %s is declared at offset %d, not %v\n", at, name.Name, want, got)
				}
			}
		}
	}
	fmt.Printf("go/types: %d identifiers, %d of them local, %d disagreements\n", compared, locals, wrong)
	return wrong == 0 && locals > 0
}

type place struct {
	path   string
	offset int
}

type declaration struct {
	offset    int
	isKeptKey bool
}

// localDeclarations maps each name that Canontra binds inside a function or type to its declaration.
func localDeclarations(reports map[string]report) map[place]declaration {
	found := map[place]declaration{}
	for path, file := range reports {
		for _, name := range file.Names {
			if name.Binding != nil && name.Binding.Scope != "Module" && name.End > name.Offset {
				isKeptKey := name.Kind == "KEY_NAME" && !name.Binding.Renamed
				found[place{path, name.Offset}] = declaration{name.Binding.Offset, isKeptKey}
			}
		}
	}
	return found
}

// packages groups the files that parse by folder and package name. Offsets shift in a file with CRLF.
func packages(fileSet *token.FileSet, paths []string) map[string][]*ast.File {
	groups := map[string][]*ast.File{}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		check(err)
		file, err := parser.ParseFile(fileSet, path, source, parser.SkipObjectResolution)
		if err == nil && !bytes.ContainsRune(source, '\r') {
			key := filepath.Dir(path) + " " + file.Name.Name
			groups[key] = append(groups[key], file)
		}
	}
	return groups
}

// isEmbeddedField reports whether a name defines a field. It is also a use of a type, which is compared.
func isEmbeddedField(object types.Object, name *ast.Ident) bool {
	field, isVariable := object.(*types.Var)
	return isVariable && field.Embedded() && field.Pos() == name.Pos()
}

func isLocal(object types.Object, checked *types.Package) bool {
	switch object := object.(type) {
	case *types.Label:
		return true
	case *types.Var:
		return object.Kind() != types.FieldVar && object.Kind() != types.PackageVar
	case *types.Const, *types.TypeName:
		// A declaration that another file repeats has no scope.
		return object.Pkg() == checked && object.Parent() != nil && object.Parent() != checked.Scope()
	}
	return false
}
