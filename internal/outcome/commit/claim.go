package commit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/history"
)

// ExistsError reports an output folder that is already there.
type ExistsError struct {
	Dir string
	// Contended says that all that stood in the way was another job's claim, which may be withdrawn.
	Contended bool
}

func (e *ExistsError) Error() string {
	return fmt.Sprintf("Output directory %s already exists: remove it or name another -output", e.Dir)
}

const claimSuffix = ".claim"

func (o Output) claim(folders bool, master int) string {
	if folders {
		return o.work() + claimSuffix
	}
	return fmt.Sprintf("%s%s-%d", o.work(), claimSuffix, master)
}

// holds reports whether a master's claim still stands, which it does not if someone has removed OUT.
func (o Output) holds(master int) (bool, error) {
	folders, err := o.FS.HasFolders(o.Dir)
	if err != nil {
		return false, err
	}
	return hdfsio.Exists(o.FS, o.claim(folders, master))
}

// Claim takes the output folder for this job alone. It can be repeated, by a later master too. If the
// job has a verdict, whether or not the claim held, it returns that for the caller to settle.
func (o Output) Claim(master int) (*history.Verdict, error) {
	if verdict, err := o.History.Verdict(); verdict != nil || err != nil {
		return verdict, err
	}
	folders, err := o.FS.HasFolders(o.Dir)
	if folders {
		err = o.claimByRename()
	} else if err == nil {
		err = o.claimByListing(master)
	}
	// Whoever wrote a verdict meanwhile may have cleaned up before this claim was made.
	verdict, readErr := o.History.Verdict()
	if verdict != nil {
		return verdict, nil
	}
	return nil, cmp.Or(err, readErr)
}

func (o Output) claimByRename() error {
	draft := Output{Dir: o.draft(), Job: o.Job}
	err := o.FS.MkdirAll(draft.claim(true, 0), 0)
	if err == nil {
		err = o.FS.Rename(draft.Dir, o.Dir)
	}
	if err != nil {
		_ = o.FS.RemoveAll(draft.Dir) // Settle tries again
		switch owned, statErr := o.holds(0); {
		case owned:
		case errors.Is(err, fs.ErrExist):
			return cmp.Or(statErr, error(&ExistsError{Dir: o.Dir}))
		default:
			return fmt.Errorf("cannot create the output folder %s: %w", o.Dir, err)
		}
	}
	// Behind a Router, two jobs' renames can both succeed, each in a nameservice of its own.
	if working, err := o.list(o.temporary()); err != nil {
		return err
	} else if slices.ContainsFunc(working, o.isRival) {
		return &ExistsError{Dir: o.Dir}
	}
	if err := o.FS.Mkdir(o.work(), 0); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// claimByListing lets at most one job through: of two that write a claim and then look, the later sees
// the other's. It looks for claims before output, since a job that commits has its output first.
func (o Output) claimByListing(master int) error {
	own := o.claim(false, master)
	if err := o.FS.Put(own, hdfsio.PutOptions{}, func(io.Writer) error { return nil }); err != nil {
		return fmt.Errorf("cannot write in the output folder %s: %w", o.Dir, err)
	}
	working, err := o.list(o.temporary())
	if err != nil {
		return err
	}
	output, err := o.list(o.Dir)
	if err != nil {
		return err
	}
	taken := slices.ContainsFunc(output, func(entry hdfsio.Info) bool { return hdfsio.Base(entry.Path) != temporary })
	contended := slices.ContainsFunc(working, o.isRival)
	if !taken && !contended {
		return nil
	}
	_ = o.FS.Remove(own) // Settle tries again
	return &ExistsError{Dir: o.Dir, Contended: !taken}
}

// isRival reports whether an entry of _temporary is another job's claim.
func (o Output) isRival(entry hdfsio.Info) bool {
	job, _, isClaim := strings.Cut(hdfsio.Base(entry.Path), claimSuffix)
	return isClaim && job != o.Job.String()
}
