package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"bobbin/hdfsio"
	"bobbin/internal/sys/lazy"
)

const deltaLog, hudiLog, icebergLog = "_delta_log", ".hoodie", "metadata"

// acidFolder matches the names of Hive's AcidUtils.
var acidFolder = lazy.Pattern{Text: `^(base_\d{7}|(delete_)?delta_\d{7,}_\d{7,})(_v?\d+)*$`}

// RefuseManaged refuses folders that lie in a table whose log says which files count.
func RefuseManaged(fsys hdfsio.FS, folders ...string) error {
	var all []string
	seen := map[string]bool{}
	for _, folder := range folders {
		for ; !seen[folder]; folder = hdfsio.Dir(folder) {
			if seen[folder] = true; !hdfsio.IsPartition(folder) {
				all = append(all, folder)
			}
		}
	}
	refusals := make([]error, len(all))
	var group errgroup.Group
	group.SetLimit(inParallel)
	for i, folder := range all {
		group.Go(func() error {
			table, kind, err := managedAs(fsys, folder)
			if kind != "" {
				refusals[i] = refusal(table, kind)
			}
			if err != nil && slices.Contains(folders, folder) { // what lies above the input may be closed to its reader in any way
				return err
			}
			return nil
		})
	}
	err := group.Wait()
	return cmp.Or(cmp.Or(refusals...), err)
}

// RefuseBySigns goes by the names of folders that a listing passed over. Such a table may have rows
// and no file here, as a shallow clone does.
func RefuseBySigns(passed []string) error {
	for _, folder := range passed {
		if table, kind := signOf(folder); kind != "" {
			return refusal(table, kind)
		}
	}
	return nil
}

func refusal(table, kind string) error {
	return fmt.Errorf("%s is %s table, and reading its files would bring back rows that were deleted or replaced; "+
		"export its rows to plain Parquet or ORC with an engine that knows such tables", table, kind)
}

// signOf returns the table that a folder's mere name gives away, if any.
func signOf(folder string) (table, kind string) {
	switch name := hdfsio.Base(folder); {
	case name == deltaLog:
		return hdfsio.Dir(folder), "a Delta Lake"
	case name == hudiLog:
		return hdfsio.Dir(folder), "a Hudi"
	case acidFolder.Get().MatchString(name):
		return partitionsOf(folder).root, "a Hive ACID"
	}
	return "", ""
}

func managedAs(fsys hdfsio.FS, folder string) (table, kind string, err error) {
	if acidFolder.Get().MatchString(hdfsio.Base(folder)) {
		table, kind = signOf(folder)
		return table, kind, nil
	}
	for _, name := range []string{deltaLog, hudiLog, icebergLog} {
		sign := hdfsio.Join(folder, name)
		info, err := fsys.Stat(sign)
		if err == nil && info.Dir {
			if table, kind = signOf(sign); kind != "" {
				return table, kind, nil
			}
			var entries []hdfsio.Info
			entries, err = fsys.List(sign)
			if slices.ContainsFunc(entries, func(entry hdfsio.Info) bool { return strings.Contains(hdfsio.Base(entry.Path), ".metadata.json") }) {
				return folder, "an Iceberg", nil
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return "", "", err
		}
	}
	return "", "", nil
}
