package doctor

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage"
)

func checkSchedules(ctx context.Context, _ *storage.Store, upkeep storage.Upkeep) (findings []Finding, _ error) {
	overdue, err := upkeep.OverdueSchedules(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range overdue {
		remedy := "give a replica the role relay, or call Run in a program"
		if s.Error != "" {
			remedy = fmt.Sprintf("it keeps failing with %.200q; put that right, "+
				"or run waybill schedules delete %s", s.Error, s.Name)
		}
		findings = append(findings, warning(fmt.Sprintf("the schedule %s is %s late", s.Name, units.Roughly(s.Late)), remedy))
	}
	return orOK(findings, "no schedule is late or failing"), nil
}
