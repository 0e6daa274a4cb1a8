package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/internal/base/units"
)

const maxFile = units.MiB

var declarationKeys = slicex.Map(kinds, func(kind string) string { return kind + "s" })

// readFile returns the settings in a YAML file by their paths, and reads its declarations. It refuses any other key.
func readFile(name string, settings []Setting, declared *Declared) (map[string]given, error) {
	file, err := os.Open(name) //nolint:gosec // The operator chose the path.
	if err != nil {
		return nil, fmt.Errorf("read the configuration file: %w", err)
	}
	defer file.Close()
	text, err := paste.Text(file, maxFile)
	if err != nil {
		return nil, fmt.Errorf("read the configuration file %s: %w", name, err)
	}

	*declared = Declared{file: name, byKind: map[string][]entry{}, lines: map[identity]int{}}
	paths := append(slicex.Map(settings, func(s Setting) string { return s.Path }), declarationKeys...)
	r := &fileReader{paths: paths, values: map[string]given{}, declared: declared}
	documents := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return r.values, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, explainSyntax(text, err))
		}
		if err := checkUnquoted(&document, strings.Split(text, "\n")); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		if err := r.readSection("", node{Node: document.Content[0]}); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
	}
}

// fileReader collects each setting as text, so that it is parsed in the same way as a variable or a flag.
type fileReader struct {
	paths    []string
	values   map[string]given
	declared *Declared
}

// readSection reads the keys under a prefix, which is empty or ends in a dot.
func (r *fileReader) readSection(prefix string, section node) error {
	if section.isNull() {
		return nil
	}
	if section.Kind != yaml.MappingNode {
		keys := strings.Join(r.keysUnder(prefix), ", ")
		return fmt.Errorf("line %d: expected keys with values, out of: %s", section.Line, keys)
	}
	for pair := range slices.Chunk(section.Content, 2) {
		if err := r.readMember(prefix, pair[0], section.child(pair[0].Value, pair[1])); err != nil {
			return err
		}
	}
	return nil
}

var hexComment = regexp.MustCompile(`^#[[:xdigit:]]{3,6}\b`)

func (r *fileReader) readMember(prefix string, key *yaml.Node, value node) error {
	path := prefix + key.Value
	if len(r.keysUnder(path+".")) > 0 {
		return r.readSection(path+".", value)
	}
	if !slices.Contains(r.paths, path) {
		word := wordOf(key.Value)
		return fmt.Errorf("line %d: %.40q is not a setting; %s", key.Line, prefix+word, r.hint(prefix, word))
	}
	place := fmt.Sprintf("line %d: %s", key.Line, path)
	if _, repeated := r.values[path]; repeated {
		return fmt.Errorf("%s: it is set twice", place)
	}
	var text string
	switch {
	case value.isNull() && path == "portal.color" && hexComment.MatchString(key.LineComment+value.LineComment):
		return fmt.Errorf("%s: a value that starts with # needs quotes, or it is a comment", place)
	case value.isNull():
	case slices.Contains(declarationKeys, path):
		if err := r.declared.read(value); err != nil {
			return err
		}
	case value.Kind == yaml.SequenceNode && slices.Contains(listSettings, path):
		if slices.ContainsFunc(value.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
			return fmt.Errorf("%s: expected a list of single values", place)
		}
		text = strings.Join(slicex.Map(value.Content, func(item *yaml.Node) string { return itemText(path, item) }), ",")
	case slices.Contains(secretSettings, path) && variableReference.MatchString(value.Value):
		return fmt.Errorf("%s: variables are not expanded; set %s or %s%s instead", place, variableOf(path), path, fileSuffix)
	case value.Kind == yaml.ScalarNode:
		text = value.Value
	default:
		return fmt.Errorf("%s: expected a single value", place)
	}
	r.values[path] = given{value: text, origin: r.declared.file + " " + place, layer: fromFile}
	return nil
}

// hint looks among a key's neighbours first, and then for one that belongs in another section.
func (r *fileReader) hint(prefix, word string) string {
	neighbours := r.keysUnder(prefix)
	if suggest.Closest(word, neighbours) == "" && suggest.Closest(word, r.paths) != "" {
		return suggest.Hint(word, r.paths)
	}
	return suggest.Hint(word, neighbours)
}

func (r *fileReader) keysUnder(prefix string) []string {
	var keys []string
	for _, path := range r.paths {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			key, _, _ := strings.Cut(rest, ".")
			keys = append(keys, key)
		}
	}
	return slices.Compact(keys)
}

// itemText keeps the commas in the name of a group, which a directory's has.
func itemText(path string, item *yaml.Node) string {
	if strings.HasSuffix(path, "_groups") {
		return paste.Escape(item.Value)
	}
	return item.Value
}
