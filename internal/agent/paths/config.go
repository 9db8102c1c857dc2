package paths

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
)

type config struct {
	nqn        string
	targets    []connection
	sysRoot    string
	devRoot    string
	attempts   int
	retryDelay time.Duration
	continued  bool
}

func configFrom(getenv func(string) string) (config, error) {
	cfg, err := settingsFrom(getenv)
	if err != nil {
		return config{}, err
	}
	cfg.nqn = getenv("VMIG_SUBSYSTEM_NQN")
	if !nqnPattern.MatchString(cfg.nqn) {
		return config{}, fmt.Errorf("VMIG_SUBSYSTEM_NQN is %q: give an NQN without spaces, commas or equals signs", cfg.nqn)
	}
	if cfg.targets, err = parseTargets(getenv("VMIG_CONNECTIONS"), cfg.nqn); err != nil {
		return config{}, fmt.Errorf("VMIG_CONNECTIONS: %w", err)
	}
	return cfg, nil
}

// settingsFrom reads all but the subsystem and its paths.
func settingsFrom(getenv func(string) string) (config, error) {
	cfg := config{
		sysRoot: cmp.Or(getenv("VMIG_SYS_ROOT"), "/host/sys"),
		devRoot: cmp.Or(getenv("VMIG_DEV_ROOT"), "/host/dev"),
	}
	var err error
	attempts := cmp.Or(getenv("VMIG_VALIDATE_ATTEMPTS"), "3")
	if cfg.attempts, err = strconv.Atoi(attempts); err != nil || cfg.attempts < 1 {
		return config{}, fmt.Errorf("VMIG_VALIDATE_ATTEMPTS is %q: give a number of 1 or more", attempts)
	}
	delay := cmp.Or(getenv("VMIG_VALIDATE_RETRY_DELAY"), "2s")
	if cfg.retryDelay, err = time.ParseDuration(delay); err != nil || cfg.retryDelay <= 0 {
		return config{}, fmt.Errorf("VMIG_VALIDATE_RETRY_DELAY is %q: give a positive duration such as 2s", delay)
	}
	continued := cmp.Or(getenv("VMIG_CONTINUED"), "false")
	if cfg.continued, err = strconv.ParseBool(continued); err != nil {
		return config{}, fmt.Errorf("VMIG_CONTINUED is %q: give true or false", continued)
	}
	return cfg, nil
}

func parseTargets(text, nqn string) ([]connection, error) {
	var targets []connection
	if err := json.Unmarshal([]byte(text), &targets); err != nil {
		return nil, fmt.Errorf("give a JSON list of connections: %w", err)
	}
	if len(targets) == 0 {
		return nil, errors.New("the list is empty: give at least one connection")
	}
	for i, target := range targets {
		if err := target.check(nqn); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i, err)
		}
	}
	return targets, nil
}
