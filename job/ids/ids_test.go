package ids

import (
	"encoding/json"
	"testing"
)

func TestParseJob(t *testing.T) {
	for text, want := range map[string]string{
		"job_17_0001": "job_17_0001", " Application_17_0001\r\n": "job_17_0001", "job_local5_12345": "job_local5_12345",
		"": "", "job_17": "", "job_17_0001/..": "", "../job_17_0001": "", "attempt_17_0001_m_000000_0": "", "job_17_9999999999": "",
	} {
		if id, err := ParseJob(text); (err != nil) != (want == "") || err == nil && id.String() != want {
			t.Errorf("%q gave %v, %v; want %q", text, id, err, want)
		}
	}
}

func TestIDsAreStoredAsTheyAreSpelt(t *testing.T) {
	type all struct {
		App     App
		Job     Job
		Attempt Attempt
	}
	job := Job{Cluster: 17, Sequence: 1, Local: true}
	want := all{App{Cluster: 17, Sequence: 2}, job, Attempt{job, Task{Reduce, 7}, 1000}}
	text, _ := json.Marshal(want)
	if string(text) != `{"App":"application_17_0002","Job":"job_local17_0001","Attempt":"attempt_local17_0001_r_000007_1000"}` {
		t.Errorf("stored as %s", text)
	}
	var got all
	if err := json.Unmarshal(text, &got); err != nil || got != want {
		t.Errorf("read as %v, %v", got, err)
	}
	if got := want.Attempt.Task.In(job); got != "task_local17_0001_r_000007" {
		t.Errorf("the task is %s", got)
	}
}
