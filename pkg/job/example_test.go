package job_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/pkg/job"
)

type Export struct {
	Table string `json:"table"`
}

var export = job.WithResult[Export, string]{Queue: "exports", Name: "export", Timeout: time.Minute}

func Example() {
	folder, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(folder)
	ctx, stop := context.WithCancel(context.Background())
	client, err := waybill.Open(ctx, "sqlite:"+filepath.Join(folder, "jobs.db"), waybill.Options{})
	check(err)
	defer client.Close()
	_, err = client.DeclareQueue(ctx, "exports", waybill.QueueOptions{})
	check(err)

	router := job.NewRouter(client)
	export.Handle(router, func(_ context.Context, j job.Job[Export]) (string, error) {
		return j.Args.Table + ".csv", nil
	})
	worked := make(chan error)
	go func() { worked <- client.Work(ctx, "exports", router.Run, waybill.WorkOptions{}) }()

	receipt, err := export.Enqueue(ctx, client, Export{Table: "invoices"}, job.Options{})
	check(err)
	file, err := export.Wait(ctx, client, receipt.EventID)
	check(err)
	fmt.Println(file)

	stop()
	check(<-worked)
	// Output: invoices.csv
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
