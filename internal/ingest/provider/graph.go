package provider

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"github.com/tidwall/gjson"
)

// graph is Microsoft Graph, which signs nothing. It sends batches, and each notification in one has the secret itself
// as its clientState. Two batches can be alike and still both be news, so there is no delivery id.
var graph = Provider{
	sign:     signGraph,
	verify:   verifyGraph,
	describe: Custom{}.describe,
	reply:    replyToGraph,
}

var errNoNotifications = errors.New("the body has no notifications, which are an array named value")

// clientStates yields that of each notification, even if it has none.
func clientStates(body []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		notifications := gjson.GetBytes(body, "value")
		if !notifications.IsArray() {
			return
		}
		for _, notification := range notifications.ForEach {
			state := notification.Get("clientState")
			if state.Type != gjson.String {
				state = gjson.Result{}
			}
			if !yield(jsonField(state)) {
				return
			}
		}
	}
}

// verifyGraph tries every live secret on each notification, since a batch can mix subscriptions from before and after
// a rotation.
func verifyGraph(r request, _ string) error {
	err := errNoNotifications
	for state := range clientStates(r.plain().body) {
		if state.value == "" {
			return errors.New("a notification's clientState is missing; give the subscription the source's secret as that")
		}
		if !slices.ContainsFunc(r.secrets, func(secret string) bool { return isSecret(state.value, secret) }) {
			return errors.New("a notification's clientState does not match the source's secret")
		}
		err = nil
	}
	return err
}

func signGraph(o *Outgoing, secrets []string) error {
	if !slices.ContainsFunc(slices.Collect(clientStates(o.Body)), field.exists) {
		return errNoNotifications
	}
	o.Body = withClientState(o.Body, secrets[0])
	return nil
}

func withClientState(body []byte, secret string) []byte {
	quoted, _ := json.Marshal(secret) // Strings always encode.
	var states []field
	for state := range clientStates(body) {
		states = append(states, state.becomes(string(quoted[1:len(quoted)-1])))
	}
	return replaceFields(body, states...)
}

// replyToGraph answers the check of the URL, which Graph makes with no proof of who it is.
func replyToGraph(r request) (Reply, error) {
	if token, isHandshake := r.parameter("validationToken"); isHandshake {
		return echo("validationToken", token)
	}
	return Reply{}, nil
}
