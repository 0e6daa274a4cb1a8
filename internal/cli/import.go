package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/cli/svix"
)

type importCommand struct {
	Svix importSvix `cmd:"" help:"Bring over Svix's applications, endpoints, secrets and event types. It can be repeated."`
}

type importSvix struct {
	SvixURL       string   `name:"svix-url" placeholder:"URL" help:"Svix's API ($SVIX_SERVER_URL). The default is the region that the token names."`
	SvixToken     string   `xor:"svix-token" placeholder:"TOKEN" help:"Svix's API key ($SVIX_AUTH_TOKEN). Other users of this machine can see it here."`
	SvixTokenFile string   `xor:"svix-token" placeholder:"FILE" help:"Read it from a file, or from standard input for -."`
	Applications  []string `placeholder:"ID" help:"Only these, by id or uid."`
	DryRun        bool     `help:"Change nothing, and say what would be created, changed or left."`
}

func (c importSvix) Run(ctx context.Context, s *session) error {
	from, err := c.client(s.invocation)
	if err != nil {
		return err
	}
	if c.Applications != nil && len(c.Applications) == 0 {
		return errors.New("--applications is empty; leave it out to import them all")
	}
	if err := s.checkSecretKey(ctx); err != nil {
		return err
	}
	options := svix.Options{Applications: c.Applications, DryRun: c.DryRun, Progress: s.remarkEvery(5 * time.Second)}
	report, err := svix.Import(ctx, from, s.api, options)
	subjects := report.Subjects()
	if err != nil && len(subjects) == 0 {
		return err
	}
	if err := errors.Join(err, s.writeImport(report)); err != nil {
		return err
	}
	if n := len(slicex.Filter(subjects, func(s svix.Subject) bool { return len(s.Problems) > 0 })); n > 0 {
		return fmt.Errorf("not everything can be moved as it is: the report has problems with %d of its entries", n)
	}
	return nil
}

func (c importSvix) client(call *invocation) (*svix.Client, error) {
	token := cmp.Or(paste.Value(c.SvixToken), call.variable("SVIX_AUTH_TOKEN"))
	if c.SvixTokenFile != "" {
		var err error
		if token, err = readText(c.SvixTokenFile, paste.MaxFile); err != nil {
			return nil, fmt.Errorf("--svix-token-file: %w", err)
		}
	}
	if token == "" {
		return nil, errors.New("give Svix's API key in SVIX_AUTH_TOKEN, or with --svix-token-file")
	}
	return svix.NewClient(cmp.Or(paste.Value(c.SvixURL), call.variable("SVIX_SERVER_URL")), token)
}

// variable returns a variable of the environment that is not one of Waybill's settings.
func (call *invocation) variable(name string) (value string) {
	for _, entry := range call.environment {
		if text, isIt := strings.CutPrefix(entry, name+"="); isIt {
			value = paste.Value(text)
		}
	}
	return value
}

// remarkEvery returns a remark that drops those which come sooner than an interval after the last, or after the start.
func (call *invocation) remarkEvery(interval time.Duration) func(string) {
	var lock sync.Mutex
	last := time.Now()
	return func(text string) {
		lock.Lock()
		defer lock.Unlock()
		if time.Since(last) >= interval {
			last = time.Now()
			call.remark(text)
		}
	}
}
