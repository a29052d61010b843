package stat

import "bobbin/conf"

// BadRecord says where in its input a program failed.
type BadRecord struct {
	// Confirmed means that this one record is known to break the program.
	Confirmed bool `json:"confirmed"`
	// Where is a phrase for people: a file and a line, a range, "before it read any input".
	Where string `json:"where"`
	// Text is the record or, of a reducer, the key: escaped, and cut to a screen.
	Text string `json:"text,omitempty"`
}

// masked leaves Text alone, whose secrets went before it was escaped and cut.
func (record *BadRecord) masked(secrets *conf.Secrets) *BadRecord {
	if record == nil {
		return nil
	}
	return &BadRecord{record.Confirmed, secrets.Mask(record.Where), record.Text}
}
