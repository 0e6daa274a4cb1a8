package archive_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/pkg/archive"
)

func TestFolderIsMadeAndKeepsOnlyWholeFiles(t *testing.T) {
	folder := archive.Folder(filepath.Join(t.TempDir(), "new"))
	require.NoError(t, folder.Put(t.Context(), "events/day/file", []byte("content")))
	content, err := os.ReadFile(folder.Location("events/day/file"))
	require.NoError(t, err)
	require.Equal(t, "content", string(content))

	require.Error(t, folder.Put(t.Context(), "events/day/file/below", nil), "a file is in the way")
	require.Error(t, folder.Put(t.Context(), "events/day", nil), "a folder is in the way")
	for _, name := range []string{"events", "events/day"} {
		entries, err := os.ReadDir(folder.Location(name))
		require.NoError(t, err)
		require.Len(t, entries, 1, "no draft is left")
	}
}
