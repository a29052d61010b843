package history

import "bobbin/job/stat"

// AllAttempts visits what a Follower would find of a job with that end, but holds only one batch at a time.
func (f Folder) AllAttempts(end stat.Status, visit func(stat.Attempt)) error {
	rest := Follower{Folder: f, place: place{batch: batchPrefix + "~"}} // after the last
	err := f.Attempts(func(attempt stat.Attempt) {
		for _, fresh := range rest.untold([]stat.Attempt{attempt}) {
			visit(fresh)
		}
	})
	if err != nil {
		return err
	}
	news, err := rest.Read(end)
	for _, attempt := range news.Ended {
		visit(attempt)
	}
	return err
}
