package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAdaptersAreCurrent(t *testing.T) {
	for _, dialect := range dialects {
		want, err := generate("..", dialect)
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join("..", dialect, output))
		require.NoError(t, err)
		require.Equal(t, string(want), string(got), "run make generate")
	}
}

// The compiler cannot tell two parameters of one type apart, and sqlc orders them differently for each engine.
func TestDialectsNameTheirParametersInOneOrder(t *testing.T) {
	seen := map[string][]string{}
	for _, dialect := range dialects {
		methods, err := methodsIn(filepath.Join("..", dialect, "gen"))
		require.NoError(t, err)
		for name, signature := range methods {
			names := parameterNames(signature)
			if first, ok := seen[name]; ok && len(names) > 2 { // A context and one more cannot be out of order.
				assert.Equal(t, first, names, "%s on %s", name, dialect)
			}
			seen[name] = names
		}
	}
}
