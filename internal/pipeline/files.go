package pipeline

import (
	"encoding/json"
	"fmt"
	"io"

	"bobbin/hdfsio"
)

const (
	holderVersion  = 1
	receiptVersion = 2
	originVersion  = 1
	maxStateBytes  = 64 << 20

	successMarker = "_SUCCESS"
)

// writeState replaces a small file whole.
func writeState(fsys hdfsio.FS, path string, opts hdfsio.PutOptions, value any) error {
	return fsys.Put(path, opts, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// readState leaves value as it is if the file is garbled, as a power cut can leave a local one.
func readState[T any](fsys hdfsio.FS, path string, version int, value *T) error {
	file, err := fsys.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxStateBytes))
	if err != nil {
		return err
	}
	var header struct{ Version int }
	if json.Unmarshal(data, &header) == nil && header.Version > version {
		return fmt.Errorf("%s is of version %d, and this bobbin reads up to %d; upgrade bobbin", path, header.Version, version)
	}
	var read T
	if json.Unmarshal(data, &read) == nil {
		*value = read
	}
	return nil
}
