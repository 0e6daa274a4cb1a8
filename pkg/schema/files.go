package schema

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/mysqlddl"
	"github.com/waybillhq/waybill/pkg/schema/internal/postgresddl"
	"github.com/waybillhq/waybill/pkg/schema/internal/sqliteddl"
)

//go:embed mysql/*.sql postgres/*.sql sqlite/*.sql
var files embed.FS

// maxFile has room for thousands of tables. A larger file is a dump with its rows.
const maxFile = 16 * units.MiB

// readFolder returns what the dialect's files define, taken in the order of their names.
func readFolder(tables fs.FS, dialect database.Dialect, in setting) (defined model.Schema, _ error) {
	paths, err := findFiles(tables, dialect)
	if err != nil {
		return model.Schema{}, err
	}
	texts, crlf := make([]model.File, len(paths)), false
	for n, name := range paths {
		if texts[n], err = readFile(tables, name); err != nil {
			return model.Schema{}, fmt.Errorf("%s: %w", name, err)
		}
		crlf = crlf || strings.Contains(texts[n].Text, "\r")
		texts[n].Text = model.BareNewlines(texts[n].Text)
	}
	switch dialect {
	case database.MySQL:
		defined, err = mysqlddl.Read(texts, in.mysql)
	case database.Postgres:
		defined, err = postgresddl.Read(texts, string(in.namespace))
	default:
		defined, err = sqliteddl.Read(texts)
	}
	defined.CRLF = crlf
	return defined, err
}

// findFiles lists the .sql files in and below the dialect's folder, of which it takes the one nearest to the root.
func findFiles(tables fs.FS, dialect database.Dialect) (paths []string, _ error) {
	folder, err := findFolder(tables, string(dialect))
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(tables, folder, func(name string, entry fs.DirEntry, err error) error {
		switch hidden := strings.HasPrefix(path.Base(name), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir(): // A mounted ConfigMap has each file a second time in such a folder.
			return fs.SkipDir
		case !hidden && !entry.IsDir() && strings.EqualFold(path.Ext(name), ".sql"):
			paths = append(paths, name)
		}
		return nil
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("the folder %s has no .sql file", folder)
	}
	return paths, err
}

// deepestFolder is how many folders may be above a dialect's.
const deepestFolder = 4

func findFolder(tables fs.FS, name string) (string, error) {
	if _, err := fs.Stat(tables, "."); err != nil {
		return "", fmt.Errorf("read the tables' folder: %w", err)
	}
	for depth := range deepestFolder + 1 {
		switch found, err := fs.Glob(tables, strings.Repeat("[^.]*/", depth)+name); {
		case err != nil:
			return "", err
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return "", fmt.Errorf("both %s and %s could hold the tables; give the folder above one", found[0], found[1])
		}
	}
	return "", fmt.Errorf("the tables have no folder named %[1]s; put this dialect's files in %[1]s/*.sql", name)
}

func readFile(tables fs.FS, name string) (model.File, error) {
	file, err := tables.Open(name)
	if err != nil {
		return model.File{}, err
	}
	defer file.Close()
	text, err := paste.Text(file, maxFile)
	if err == nil && (strings.ContainsRune(text, model.Erased) || !utf8.ValidString(text)) {
		err = errors.New("it is not text; save it as UTF-8")
	}
	if err == nil && nesting(text) > deepestNesting {
		err = fmt.Errorf("it has brackets more than %d deep", deepestNesting)
	}
	return model.File{Path: name, Text: text}, err
}

// deepestNesting keeps the parsers within their stack.
const deepestNesting = 1000

func nesting(text string) (deepest int) {
	depth := 0
	for _, c := range text {
		switch c {
		case '(':
			depth++
			deepest = max(deepest, depth)
		case ')':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
