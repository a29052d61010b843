package launch

import (
	"fmt"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/wire/token"
	"bobbin/staging"
)

func TestALauncherGetsTheMastersRuntime(t *testing.T) {
	withImage := func(image string) *conf.Job {
		job, err := conf.ParseStreaming([]string{
			"-input", "in", "-output", "out", "-D", "mapreduce.framework.name=yarn", "-D", "db.password=HUSH-HUSH",
			"-D", "yarn.app.mapreduce.am.admin.user.env=YARN_CONTAINER_RUNTIME_TYPE=docker,OTHER=`id`",
			"-D", "yarn.app.mapreduce.am.env.YARN_CONTAINER_RUNTIME_DOCKER_IMAGE=" + image,
		}, conf.New())
		if err != nil {
			t.Fatal(err)
		}
		return job
	}
	got := Master(&staging.Spec{JavaArgs: []string{"-input"}}, staging.Resource{}, withImage("site/centos:7"), token.Credentials{}).Env
	if want := "map[YARN_CONTAINER_RUNTIME_DOCKER_IMAGE:site/centos:7 YARN_CONTAINER_RUNTIME_TYPE:docker]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
	for _, image := range []string{"`id`", "$(id)", `a"b`, "a\nb", "${db.password}"} {
		if _, err := RuntimeVariables(withImage(image)); !strings.Contains(fmt.Sprint(err), "DOCKER_IMAGE") {
			t.Errorf("%q: got %v", image, err)
		}
	}
}
