package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const span = "512m"

// Result is the completion latency of writes, and in JSON a probe's termination message.
type Result struct {
	P50 int64 `json:"p50_ns"`
	P99 int64 `json:"p99_ns"`
}

// runFio overwrites the start of the device.
func runFio(ctx context.Context, program, device string, runtime time.Duration) (Result, error) {
	command := exec.CommandContext(ctx, program,
		// To fio a colon separates file names.
		"--name=probe", "--filename="+strings.ReplaceAll(device, ":", `\:`), "--allow_file_create=0",
		"--ioengine=libaio", "--rw=randwrite", "--bs=4k", "--direct=1", "--iodepth=1", "--numjobs=1", "--thread", "--size="+span,
		"--time_based", fmt.Sprintf("--runtime=%dms", runtime.Milliseconds()), "--percentile_list=50:99", "--output-format=json")
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return Result{}, fmt.Errorf("%w: give the operator a --probe-image that holds fio", err)
	case err != nil:
		notes, _, _ := strings.Cut(string(output), "{")
		return Result{}, fmt.Errorf("fio: %w: %s", err, strings.Join(strings.Fields(complaints.String()+" "+notes), " "))
	}
	return parse(output)
}

type fioReport struct {
	Jobs []struct {
		Error int `json:"error"`
		Write struct {
			Count      int64 `json:"total_ios"`
			Completion struct {
				Percentile struct {
					P50 int64 `json:"50.000000"`
					P99 int64 `json:"99.000000"`
				} `json:"percentile"`
			} `json:"clat_ns"`
		} `json:"write"`
	} `json:"jobs"`
}

// parse reads fio's JSON report, which notes and warnings may surround.
func parse(output []byte) (Result, error) {
	var report fioReport
	if err := json.NewDecoder(bytes.NewReader(output[max(bytes.IndexByte(output, '{'), 0):])).Decode(&report); err != nil {
		return Result{}, fmt.Errorf("fio printed no JSON report: %w", err)
	}
	if len(report.Jobs) != 1 {
		return Result{}, fmt.Errorf("fio reports %d jobs, not one", len(report.Jobs))
	}
	job := report.Jobs[0]
	result := Result(job.Write.Completion.Percentile)
	switch {
	case job.Error != 0:
		return Result{}, fmt.Errorf("fio reports error %d", job.Error)
	case job.Write.Count == 0 || result.P50 <= 0 || result.P99 < result.P50:
		return Result{}, errors.New("fio reports no write latencies")
	}
	return result, nil
}

// trimmedMean averages each percentile without its highest and lowest value. It needs three samples.
func trimmedMean(samples []Result) Result {
	mean := func(of func(Result) int64) int64 {
		var values []int64
		var sum int64
		for _, sample := range samples {
			values = append(values, of(sample))
			sum += of(sample)
		}
		return (sum - slices.Min(values) - slices.Max(values)) / int64(len(values)-2)
	}
	return Result{P50: mean(func(r Result) int64 { return r.P50 }), P99: mean(func(r Result) int64 { return r.P99 })}
}
