package console

import (
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/storage"
)

var formats = template.FuncMap{
	"words":  func(reason storage.Reason) string { return strings.ReplaceAll(string(reason), "_", " ") },
	"queue":  queuePath,
	"count":  count,
	"states": func() []storage.State { return backlogStates },
	"remedy": system.Remedy,
	"inZone": inZone,
}

var backlogStates = []storage.State{storage.Pending, storage.Leased, storage.Scheduled, storage.Blocked, storage.Dead}

// count writes how many deliveries are in a state, with a + if the count stopped early.
func count(b storage.Backlog, state storage.State) string {
	if slices.Contains(b.AtLeast, state) {
		return humanize.Comma(int64(b.In(state))) + "+"
	}
	return humanize.Comma(int64(b.In(state)))
}

func queuePath(name string) string {
	return root + "queues/" + url.PathEscape(name)
}
