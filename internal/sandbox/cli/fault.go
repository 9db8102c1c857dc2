package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/worker"
)

// injector gets one string for each word of its fault's arguments; those left out are empty.
type injector func(ctx context.Context, box *sandbox.Sandbox, args []string) error

type fault struct {
	// usage is the name and the arguments, with optional ones in brackets.
	usage, effect string
	inject        injector
}

var faults = []fault{
	{"kill-worker WORKER", "cut a worker's power", onWorker((*worker.Fleet).Kill)},
	{"revive-worker WORKER", "boot a killed worker", onWorker((*worker.Fleet).Revive)},
	{"reboot-worker WORKER", "cut a worker's power and boot it again", onWorker((*worker.Fleet).Reboot)},
	{"wipe-worker WORKER", "cut a worker's power and give it blank disks", onWorker((*worker.Fleet).Wipe)},
	{"fail-device WORKER", "make one of a worker's disks fail", onDisks((*backend.Backend).FailDevice)},
	{"swap-device WORKER", "put blank disks in the place of a worker's failed ones", onDisks((*backend.Backend).SwapDevices)},
	{"silence-worker WORKER [on|off]", "cut a worker's kubelet off, while its pods go on", silenceWorker},
	{"kill-operator", "kill -9 the operator and start it again", thenReady((*sandbox.Sandbox).KillOperator)},
	{"stop-operator", "kill -9 the operator and leave it down", stopOperator},
	{"start-operator", "start a stopped operator", thenReady((*sandbox.Sandbox).StartOperator)},
	{"unreachable [on|off]", "make the backend drop every connection", toggle((*backend.Backend).SetUnreachable)},
	{"slow DURATION", "delay each of the backend's replies; 0 ends it", slow},
	{"stale [on|off]", "make the backend answer reads with old state", toggle((*backend.Backend).SetStale)},
	{"empty [on|off]", "make the backend's lists come back empty", toggle((*backend.Backend).SetEmptyHanded)},
	{"lose-reply [ROUTE] [COUNT]", "carry out a matching request, but lose its reply", onRoute((*backend.Backend).LoseReplies)},
	{"refuse [ROUTE] [COUNT]", "answer a matching request with a bare 500", onRoute((*backend.Backend).Refuse)},
	{"fail-migration [COUNT]", "fail the next volume migration during its copy", counted((*backend.Backend).FailMigrations)},
	{"hold-migrations [on|off]", "keep volume migrations copying", toggle((*backend.Backend).HoldMigrations)},
	{"s3-down [on|off]", "make every request to S3 fail", toggle((*backend.Backend).SetS3Down)},
	{"fail-backup [COUNT]", "fail the next backup", counted((*backend.Backend).FailBackups)},
	{"hold-backups [on|off]", "keep backups in progress", toggle((*backend.Backend).HoldBackups)},
	{"hold-restores [on|off]", "keep restores in progress", toggle((*backend.Backend).HoldRestores)},
	{"corrupt-backup ID", "damage an S3 object of a backup, for good", corruptBackup},
	{"clear", "end all of the backend's faults", clearFaults},
}

func faultCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:   "fault NAME [ARGUMENT...]",
		Short: "Break or mend a part of the sandbox",
		Long:  "Break or mend a part of the sandbox.\n\n" + faultList(),
		RunE: func(cmd *cobra.Command, words []string) error {
			if _, _, err := parseFault(words); err != nil {
				return err
			}
			return call(cmd.Context(), *dir, http.MethodPost, "/fault", words, nil)
		},
	}
}

func faultList() string {
	var list strings.Builder
	for _, f := range faults {
		fmt.Fprintf(&list, "  %-32s%s\n", f.usage, f.effect)
	}
	return list.String() + "\nROUTE is a part of a request's method and path, such as /restart. COUNT is a number (default 1) or \"always\"."
}

func parseFault(words []string) (injector, []string, error) {
	if len(words) == 0 {
		return nil, nil, errors.New("name a fault:\n" + faultList())
	}
	i := slices.IndexFunc(faults, func(f fault) bool { return strings.Fields(f.usage)[0] == words[0] })
	if i < 0 {
		return nil, nil, fmt.Errorf("unknown fault %q: use one of\n%s", words[0], faultList())
	}
	usage := faults[i].usage
	most := len(strings.Fields(usage))
	if len(words) > most || len(words) < most-strings.Count(usage, "[") {
		return nil, nil, fmt.Errorf("wrong number of arguments: write `fault %s`", usage)
	}
	args := make([]string, most-1)
	copy(args, words[1:])
	return faults[i].inject, args, nil
}

func injectFault(ctx context.Context, box *sandbox.Sandbox, words []string) error {
	inject, args, err := parseFault(words)
	if err != nil {
		return err
	}
	return inject(ctx, box, args)
}

func onWorker(change func(*worker.Fleet, context.Context, string) error) injector {
	return func(ctx context.Context, box *sandbox.Sandbox, args []string) error {
		return change(box.Workers, ctx, args[0])
	}
}

func onDisks(change func(*backend.Backend, string) error) injector {
	return func(_ context.Context, box *sandbox.Sandbox, args []string) error {
		return change(box.Backend, args[0])
	}
}

func thenReady(start func(*sandbox.Sandbox) error) injector {
	return func(ctx context.Context, box *sandbox.Sandbox, _ []string) error {
		if err := start(box); err != nil {
			return err
		}
		return box.WaitForOperator(ctx)
	}
}

func stopOperator(_ context.Context, box *sandbox.Sandbox, _ []string) error {
	return box.StopOperator()
}

func toggle(set func(*backend.Backend, bool)) injector {
	return func(_ context.Context, box *sandbox.Sandbox, args []string) error {
		on, err := parseSwitch(args[0])
		if err == nil {
			set(box.Backend, on)
		}
		return err
	}
}

func parseSwitch(word string) (bool, error) {
	if !slices.Contains([]string{"", "on", "off"}, word) {
		return false, fmt.Errorf("%q is neither on nor off", word)
	}
	return word != "off", nil
}

func silenceWorker(ctx context.Context, box *sandbox.Sandbox, args []string) error {
	on, err := parseSwitch(args[1])
	if err != nil {
		return err
	}
	return box.Workers.SetSilent(ctx, args[0], on)
}

func slow(_ context.Context, box *sandbox.Sandbox, args []string) error {
	delay, err := time.ParseDuration(args[0])
	if err != nil || delay < 0 {
		return fmt.Errorf("%q is not a duration of zero or more: write it like 500ms or 2s", args[0])
	}
	box.Backend.SetSlow(delay)
	return nil
}

func onRoute(arm func(b *backend.Backend, count int, route string)) injector {
	return func(_ context.Context, box *sandbox.Sandbox, args []string) error {
		count, err := parseCount(args[1])
		if err == nil {
			arm(box.Backend, count, args[0])
		}
		return err
	}
}

func counted(arm func(b *backend.Backend, count int)) injector {
	return func(_ context.Context, box *sandbox.Sandbox, args []string) error {
		count, err := parseCount(args[0])
		if err == nil {
			arm(box.Backend, count)
		}
		return err
	}
}

func corruptBackup(ctx context.Context, box *sandbox.Sandbox, args []string) error {
	return box.Backend.CorruptBackup(ctx, args[0])
}

func clearFaults(_ context.Context, box *sandbox.Sandbox, _ []string) error {
	box.Backend.ClearFaults()
	return nil
}

func parseCount(text string) (int, error) {
	switch text {
	case "":
		return 1, nil
	case "always":
		return backend.Always, nil
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("the count is %q: give 1 or more, or always", text)
	}
	return count, nil
}
