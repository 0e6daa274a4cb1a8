package main

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill"
)

type rekeyCommand struct{}

func (rekeyCommand) Run(ctx context.Context, call *invocation) error {
	if err := call.checkDatabaseExists(); err != nil {
		return err
	}
	if call.Client.SecretKey == "" {
		return fmt.Errorf("%w: set WAYBILL_SECRET_KEY to the new key, and WAYBILL_EXTRA_SECRET_KEYS to the old one", waybill.ErrInvalid)
	}
	client, err := waybill.Open(ctx, call.DB, call.Client)
	if err != nil {
		return err
	}
	defer client.Close()

	result, err := client.Rekey(ctx)
	fmt.Fprintf(call.stdout, "Secrets encrypted anew: %d\n", result.Secrets)
	for _, reason := range result.Unreadable {
		fmt.Fprintln(call.stdout, reason)
	}
	if err == nil && len(result.Unreadable) > 0 {
		return fmt.Errorf("%d secrets are under a key that is not in WAYBILL_EXTRA_SECRET_KEYS, and were left as they are", len(result.Unreadable))
	}
	return err
}
