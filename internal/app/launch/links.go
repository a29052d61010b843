package launch

import (
	"slices"

	"bobbin/staging"
)

// belowTheListing holds the links to archives. By default ContainerLaunch's script lists the working
// folder with `find -L . -maxdepth 5`, and ends if that meets a link that loops or leads into a closed
// folder. It never sees what lies deeper.
const belowTheListing = "archives/2/3/4/5/"

// links names what is localized for a job. Each copy has one name, since a NodeManager that is asked
// for one file twice makes only one of the links.
func links(spec *staging.Spec) map[staging.Source]string {
	names := map[staging.Source]string{}
	for _, resource := range spec.Localized() {
		name := resource.CopyName()
		if slices.Contains(spec.Binaries, resource) {
			name = resource.Link
		} else if resource.Unpack {
			name = belowTheListing + name
		}
		names[resource.Source()] = name
	}
	return names
}
