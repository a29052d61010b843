package store

import (
	"fmt"
	"io/fs"

	"bobbin/internal/wire/namenode"
)

// Rights say who may use a file or folder.
type Rights struct {
	Mode         fs.FileMode
	Owner, Group string

	hdfsACL  namenode.ACL
	localACL map[string][]byte // by extended attribute
}

func (r Rights) hasACL() bool { return len(r.hdfsACL)+len(r.localACL) > 0 }

// aclVolume is a volume that has ACLs. Each method keeps to its own field of Rights.
type aclVolume interface {
	readACL(name string, file Info, into *Rights) error
	writeACL(name string, file Info, from Rights) error
}

// Rights returns those of a file or folder.
func (f *FS) Rights(file Info) (Rights, error) {
	return query(f, "read the ACL of", file.Path, func(at place) (rights Rights, err error) {
		rights = Rights{Mode: file.Mode, Owner: file.Owner, Group: file.Group}
		if v, ok := at.volume.(aclVolume); ok {
			err = v.readACL(at.real.Name, file, &rights)
		}
		return rights, err
	})
}

// SetRights gives a file or folder of the user's the rights of another on its file system. The owner
// changes only if the user may give files away.
func (f *FS) SetRights(file Info, rights Rights) error {
	return f.change("set the rights of", file.Path, func(at place) error {
		name := at.real.Name
		if file.Group != rights.Group {
			groupMatters := rights.Mode>>3&7 != rights.Mode&7 || rights.hasACL()
			if err := at.volume.chown(name, "", rights.Group); err != nil && groupMatters {
				return fmt.Errorf("it must belong to the group %s, so run this as one of its members: %w", rights.Group, err)
			}
		}
		if v, ok := at.volume.(aclVolume); ok {
			if err := v.writeACL(name, file, rights); err != nil {
				return err
			}
		}
		if file.Mode != rights.Mode || file.HasACL || rights.hasACL() {
			if err := at.volume.chmod(name, rights.Mode); err != nil {
				return err
			}
		}
		if rights.Owner != "" && file.Owner != rights.Owner {
			_ = at.volume.chown(name, rights.Owner, "")
		}
		return nil
	})
}

func (r *remote) readACL(name string, file Info, into *Rights) (err error) {
	if file.HasACL {
		into.hdfsACL, err = r.client.ACL(name)
	}
	return err
}

func (r *remote) writeACL(name string, file Info, from Rights) (err error) {
	if file.HasACL { // setAcl would keep the entries of a scope that it is not given
		err = r.client.RemoveACL(name)
	}
	if err == nil && from.hdfsACL != nil {
		err = r.client.SetACL(name, from.hdfsACL, hdfsBits(from.Mode))
	}
	return err
}
