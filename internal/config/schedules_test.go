package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestFileDeclaresAScheduleThatARestartLeavesAsItIs(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		config, _, err := Load(Inputs{File: file(t, `
schedules:
  - name: reports
    cron: 30 2 * * MON-FRI
    timezone: Europe/Berlin
    queue: reports
    payload: {format: pdf, pages: [1, 2]}
    missed: Skip
    skip_if_unfinished: true
sources:
  - name: reports
`)})
		require.NoError(t, err)
		require.NoError(t, config.Declared.Apply(t.Context(), f.Client, nil))
		paused, err := f.PauseSchedule(t.Context(), "reports")
		require.NoError(t, err)
		require.Equal(t, waybill.ScheduleOptions{
			Cron: "30 2 * * MON-FRI", Timezone: "Europe/Berlin", Queue: "reports", Type: "reports", ContentType: "application/json",
			Payload: []byte(`{"format":"pdf","pages":[1,2]}`), Missed: waybill.MissedSkip, SkipIfUnfinished: true,
		}, paused.ScheduleOptions)

		require.NoError(t, config.Declared.Apply(t.Context(), f.Client, nil))
		restarted, err := f.GetSchedule(t.Context(), "reports")
		require.NoError(t, err)
		require.Equal(t, paused, restarted)
	})
}

func TestMistakeInADeclaredScheduleNamesItsLine(t *testing.T) {
	for lines, want := range map[string]string{
		"cron: @daily":                        "line 4 has a cron expression that starts with @ or *, which needs quotes",
		"cron: */5 * * * *":                   "line 4 has a cron expression that starts with @ or *, which needs quotes",
		"cron: 0 24 * * *":                    `line 4: schedules.cron: the hour "24" is not valid`,
		"cron: 0 2 * * *\n  timezone: Berlin": "line 5: schedules.timezone: the time zone Berlin is unknown",
		"timezone: Berlin\n  cron: 0 2 * * *": "line 4: schedules.timezone: the time zone Berlin is unknown",
		"payload: '{a: 1}'":                   "line 4: schedules.payload: the payload begins like JSON",
		"type: build":                         "the cron expression is empty",
	} {
		_, _, err := Load(Inputs{File: file(t, "schedules:\n- name: a\n  queue: jobs\n  "+lines+"\n")})
		assert.ErrorContains(t, err, want)
	}
}

func TestSchedulerRunsWithTheRelay(t *testing.T) {
	for roles, isDisabled := range map[string]bool{"all": false, "relay": false, "api,sender,reaper": true} {
		config, _, err := Load(Inputs{File: file(t, "roles: "+roles)})
		require.NoError(t, err)
		require.Equal(t, isDisabled, config.Client.DisableScheduler)
	}
}
