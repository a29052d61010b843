package staging

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"bobbin/hdfsio"
)

// An unpacker writes through an os.Root, so that no member's name or link leads out of the folder.
type unpacker func(archive hdfsio.File, size int64, into *os.Root) error

// unpackerFor goes by the suffix in any letter case, as FSDownload does. It is nil for a file
// that YARN would not unpack.
func unpackerFor(name string) unpacker {
	switch archiveSuffix(name) {
	case ".zip", ".jar":
		return unzip
	case ".tar":
		return func(archive hdfsio.File, _ int64, into *os.Root) error { return untar(archive, into) }
	case ".tgz", ".tar.gz":
		return gunzipAndUntar
	}
	return nil
}

func archiveSuffix(name string) string {
	name = strings.ToLower(name)
	if strings.HasSuffix(name, ".tar.gz") {
		return ".tar.gz"
	}
	return path.Ext(name)
}

func unpack(files hdfsio.FS, resource Resource, target string) error {
	archive, err := files.Open(resource.Path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := os.Mkdir(target, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(target)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := unpackerFor(resource.Path)(archive, resource.Size, root); err != nil {
		return fmt.Errorf("it does not unpack as a %s archive: %w", archiveSuffix(resource.Path), err)
	}
	return nil
}

func gunzipAndUntar(archive hdfsio.File, _ int64, into *os.Root) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	if err := untar(plain, into); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, plain) // the checksum comes after the last member
	return err
}

func untar(archive io.Reader, into *os.Root) error {
	members := tar.NewReader(archive)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := memberName(header.Name)
		switch header.Typeflag {
		case tar.TypeDir:
			err = into.MkdirAll(name, 0o700)
		case tar.TypeSymlink:
			err = place(into, name, func() error { return into.Symlink(header.Linkname, name) })
		case tar.TypeLink:
			err = place(into, name, func() error { return into.Link(memberName(header.Linkname), name) })
		case tar.TypeReg, tar.TypeGNUSparse:
			err = extract(into, name, members)
			if err == nil { // Python trusts a .pyc only beside a source of the recorded time
				err = into.Chtimes(name, header.ModTime, header.ModTime)
			}
		}
		if err != nil {
			return err
		}
	}
}

// unzip turns a link into a small file, as FileUtil.unZip does.
func unzip(archive hdfsio.File, size int64, into *os.Root) error {
	members, err := zip.NewReader(seekingReader{archive}, size)
	if err != nil {
		return err
	}
	for _, member := range members.File {
		name := memberName(member.Name)
		if member.FileInfo().IsDir() {
			if err := into.MkdirAll(name, 0o700); err != nil {
				return err
			}
			continue
		}
		content, err := member.Open()
		if err != nil {
			return err
		}
		if err := cmp.Or(extract(into, name, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// ZipLinks returns the links in a zip archive, by the names that a task sees. It reads only the
// archive's table. One that cannot be read here has none, and is left to whoever unpacks it.
func ZipLinks(files hdfsio.FS, resource Resource) (links []string) {
	if !resource.Unpack || !slices.Contains([]string{".zip", ".jar"}, archiveSuffix(resource.Path)) {
		return nil
	}
	archive, err := files.Open(resource.Path)
	if err != nil {
		return nil
	}
	defer archive.Close()
	members, err := zip.NewReader(seekingReader{archive}, resource.Size)
	if err != nil {
		return nil
	}
	for _, member := range members.File {
		if member.Mode()&os.ModeSymlink != 0 {
			links = append(links, path.Join(resource.Link, memberName(member.Name)))
		}
	}
	return links
}

func memberName(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

// place makes room for a member. A later member of the same name wins, as with tar.
func place(into *os.Root, name string, create func() error) error {
	if err := into.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	_ = into.Remove(name) // create reports what is still in the way
	return create()
}

func extract(into *os.Root, name string, content io.Reader) error {
	return place(into, name, func() error {
		file, err := into.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, runnable)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return cmp.Or(err, file.Close())
	})
}

// seekingReader is an io.ReaderAt for one goroutine.
type seekingReader struct{ io.ReadSeeker }

func (r seekingReader) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := r.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(r, p)
	if err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	return n, err
}
