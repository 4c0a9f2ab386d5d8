package lake

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFullDiskIsNamedAndLeavesNothing(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no device that is always full")
	}
	defer full.Close()

	folder := Folder(t.TempDir())

	started, err := folder.Create(t.Context(), "a/b")
	if err != nil {
		t.Fatal(err)
	}

	upload := started.(*folderUpload)
	waiting := upload.file

	upload.file = full
	_, err = upload.Write([]byte("text"))
	upload.file = waiting

	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "the lake "+string(folder)+" is full") {
		t.Errorf("got %v", err)
	}

	upload.Abort()

	if left, err := folder.List(t.Context(), workFolder, "", 0); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestADeniedWriteNamesTheLake(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "lake")
	if err := os.Mkdir(folder, 0o500); err != nil {
		t.Fatal(err)
	}

	err := Folder(folder).PutIfAbsent(t.Context(), "a/b", nil)
	if err == nil {
		t.Skip("this user may write anywhere")
	}

	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "the lake "+folder+" is not allowed") {
		t.Errorf("got %v", err)
	}
}
