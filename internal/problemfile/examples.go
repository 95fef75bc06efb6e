package problemfile

import (
	"embed"
	"slices"
	"strings"
)

//go:embed examples/*.toml
var exampleFiles embed.FS

// An Example is a built-in problem file.
type Example struct {
	Name    string
	Summary string // its first line
	Text    string
}

// Examples returns the built-in problems in the order of their names.
func Examples() (examples []Example) {
	for _, name := range exampleNames() {
		example, _ := FindExample(name)
		examples = append(examples, example)
	}
	return examples
}

// FindExample returns the built-in problem of that name.
func FindExample(name string) (Example, bool) {
	text, err := exampleFiles.ReadFile("examples/" + name + ".toml")
	first, _, _ := strings.Cut(string(text), "\n")
	return Example{name, strings.TrimPrefix(first, "# "), string(text)}, err == nil
}

func exampleNames() (names []string) {
	entries, _ := exampleFiles.ReadDir("examples") // embedded, so it is there
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".toml"))
	}
	slices.Sort(names)
	return names
}
