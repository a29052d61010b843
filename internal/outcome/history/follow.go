package history

import "bobbin/job/stat"

// Follower reads a job's record again and again, for whoever watches its attempts.
type Follower struct {
	Folder
	seen int
}

// News is what a Follower has found.
type News struct {
	Status stat.Status
	// Ended has the attempts that no earlier News had. One comes again if it has changed, as a map whose
	// output was lost has.
	Ended  []stat.Attempt
	Active []stat.Active // with their stderr
}

// Next returns what is new. The error is fs.ErrNotExist until the job has a status.
func (f *Follower) Next() (news News, err error) {
	if news.Status, err = f.Status(); err != nil {
		return news, err
	}
	var all []stat.Attempt
	if err := f.Attempts(func(attempt stat.Attempt) { all = append(all, attempt) }); err != nil {
		return news, err
	}
	news.Ended, news.Active, f.seen = all[f.seen:], news.Status.Active, len(all)
	return news, nil
}
