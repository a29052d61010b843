package jobshell

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/client"
	"bobbin/internal/hadoop/javafmt"
	"bobbin/internal/wire/yarn"
)

const applicationColumns = "%30v\t%20v\t%20v\t%10v\t%10v\t%18v\t%18v\t%15v\t%35v\n"

var allStates = []yarn.State{yarn.New, yarn.NewSaving, yarn.Submitted, yarn.Accepted, yarn.Running, yarn.Finished, yarn.Failed, yarn.Killed}

func (s Shell) listApplications(ctx context.Context, o options) error {
	states, err := s.parseStates(o["appStates"])
	if err != nil {
		return err
	}
	types, tags := javaSet(strings.Split(strings.ToUpper(strings.Join(o["appTypes"], ",")), ",")), javaSet(o["appTags"])
	filter := yarn.Filter{Types: types, Tags: tags, States: states}
	if slices.Contains(types, mapReduceType) {
		filter.Types = append(slices.Clip(types), client.ApplicationType)
	}
	reports, err := s.applications(ctx, filter)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.Stdout, "Total number of applications (application-types: [%s], states: [%s] and tags: [%s]):%d\n",
		strings.Join(types, ", "), joinStates(states, ", "), strings.Join(tags, ", "), len(reports))
	_, err = fmt.Fprintf(s.Stdout, applicationColumns, "Application-Id", "Application-Name", "Application-Type", "User", "Queue",
		"State", "Final-State", "Progress", "Tracking-URL")
	for _, r := range reports {
		if !slices.Contains(types, client.ApplicationType) {
			r.Type = shownType(r)
		}
		fmt.Fprintf(s.Stdout, applicationColumns, r.ID, r.Name, r.Type, r.User, r.Queue, r.State, r.FinalStatus, percent(r.Progress), r.Verbatim.OriginalTrackingURL)
	}
	return err
}

func (s Shell) parseStates(names []string) (states []yarn.State, _ error) {
	for _, typed := range names {
		name := strings.ToUpper(strings.TrimSpace(typed))
		switch at := slices.IndexFunc(allStates, func(state yarn.State) bool { return state.String() == name }); {
		case name == "ALL":
			return allStates, nil
		case at >= 0:
			states = append(states, allStates[at])
		case name != "":
			return nil, refuse(s.Stdout, "The application state %s is invalid.\nThe valid application state can be one of the following: ALL,%s", typed, joinStates(allStates, ","))
		}
	}
	if len(states) == 0 {
		return []yarn.State{yarn.Submitted, yarn.Accepted, yarn.Running}, nil
	}
	slices.Sort(states)
	return slices.Compact(states), nil
}

func joinStates(states []yarn.State, separator string) string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = state.String()
	}
	return strings.Join(names, separator)
}

// javaSet trims words, drops the empty and the repeated, and puts the rest in the order of a HashSet.
func javaSet(words []string) (set []string) {
	for _, word := range words {
		if word = strings.TrimSpace(word); word != "" && !slices.Contains(set, word) {
			set = append(set, word)
		}
	}
	buckets := uint32(16)
	for uint32(len(set)) > buckets/4*3 {
		buckets *= 2
	}
	slices.SortStableFunc(set, func(a, b string) int { return cmp.Compare(javafmt.Bucket(a, buckets), javafmt.Bucket(b, buckets)) })
	return set
}
