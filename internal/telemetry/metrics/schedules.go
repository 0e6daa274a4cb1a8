package metrics

import "github.com/waybillhq/waybill/pkg/storage"

var (
	scheduleLate    = describe("schedule_late_seconds", "How long a schedule's next tick has been due.", "schedule")
	scheduleFailing = describe("schedule_failing", "1 if that is because its job cannot be added.", "schedule")
)

// addSchedules leaves out those that are on time, so that their number does not matter.
func (g *gauges) addSchedules(overdue []storage.OverdueSchedule) {
	for _, s := range overdue {
		g.add(scheduleLate, s.Late.Seconds(), s.Name)
		g.add(scheduleFailing, oneIf(s.Error != ""), s.Name)
	}
}
