package history

import "testing"

func TestAttemptIDsReadBack(t *testing.T) {
	for _, id := range []AttemptID{{Job: "job_17_0001"}, {Job: "job_local17_0420", Reduce: true, Task: 1234567, Number: 1002}} {
		if got, err := ParseAttemptID(id.String()); got != id || err != nil {
			t.Errorf("%s read as %+v, %v", id, got, err)
		}
	}
}

// A job ID becomes part of a path.
func TestParseJobID(t *testing.T) {
	for text, want := range map[string]string{
		"job_17_0001": "job_17_0001", " Application_17_0001\r\n": "job_17_0001", "job_local17_0001": "job_local17_0001",
		"": "", "job_17": "", "job_17_0001/..": "", "../job_17_0001": "", "attempt_17_0001_m_000000_0": "",
	} {
		if got, err := ParseJobID(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q read as %q, %v", text, got, err)
		}
	}
}
