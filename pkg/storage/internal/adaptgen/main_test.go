package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate("..")
	require.NoError(t, err)
	require.Len(t, files, 2+len(dialects))
	for path, want := range files {
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got), "%s is stale; run make generate", path)
	}
}

// The compiler cannot tell two parameters of one type apart, and sqlc orders them differently for each engine.
func TestDialectsNameTheirParametersInOneOrder(t *testing.T) {
	all, err := parseFolders("..")
	require.NoError(t, err)
	seen := map[string][]string{}
	for _, dialect := range dialects {
		sqlc := all[dialect+"/gen"]
		require.NotEmpty(t, sqlc.methods)
		for name, method := range sqlc.methods {
			names := slicex.Map(fieldsOf(method.Type.Params), func(f field) string { return f.name })
			if len(names) <= 2 { // A context and one more, such as a struct, cannot be out of order.
				continue
			}
			if first, ok := seen[name]; ok {
				assert.Equal(t, first, names, "%s on %s", name, dialect)
			}
			seen[name] = names
		}
	}
}
