package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/settings"
	"github.com/pqpipe/pqpipe/lib/terminal"
)

const (
	wrdsHost    = "wrds-pgdata.wharton.upenn.edu"
	wrdsPort    = "9737"
	wrdsTimeout = "120" // seconds, since a login can wait for a Duo push
	// duoNoticeAfter is a little over the time that a plain login takes.
	duoNoticeAfter = 6 * time.Second
)

// wrdsTarget takes nothing from PG* variables, which are for another server.
func wrdsTarget() (target, error) {
	mode, err := settings.Find("WRDS_SSLMODE")
	if err != nil {
		return target{}, err
	}
	t := target{params: params{
		"host": cmp.Or(os.Getenv("WRDS_HOST"), wrdsHost), "port": cmp.Or(os.Getenv("WRDS_PORT"), wrdsPort),
		"dbname": "wrds", "sslmode": cmp.Or(strings.ToLower(mode.Value), "require"), "connect_timeout": wrdsTimeout,
		"sslrootcert": "", "sslcertmode": "disable", // the files in ~/.postgresql are for another server too
	}}
	if !isEncrypted(t.params["sslmode"]) {
		return t, fault.Hint(fmt.Errorf("%s is %q, but WRDS is reached over TLS only", mode.Origin(), mode.Value),
			"remove the setting, or make it require or verify-full")
	}
	if strings.ContainsAny(t.params["host"], `/\,`) { // a socket would go without TLS
		return t, fmt.Errorf("WRDS_HOST must be one host name, not %q", t.params["host"])
	}
	return t, nil
}

func isEncrypted(sslmode string) bool {
	return sslmode == "require" || sslmode == "verify-ca" || sslmode == "verify-full"
}

var wrdsHostPattern = regexp.MustCompile(`(?i)(?:^|,)wrds-pgdata[\w-]*\.wharton\.upenn\.edu\.?(?:,|$)`)

// guardWRDS reports whether ordinary settings name WRDS, and if so keeps them
// from sending its password in clear.
func (t target) guardWRDS() bool {
	if !wrdsHostPattern.MatchString(t.params["host"]) {
		return false
	}
	if !isEncrypted(t.params["sslmode"]) {
		t.params["sslmode"] = "require"
	}
	t.params["connect_timeout"] = cmp.Or(t.params["connect_timeout"], wrdsTimeout)
	return true
}

var (
	wrdsIDPattern = regexp.MustCompile(`^\w[\w.-]*$`)

	errNoID = fault.Hint(errors.New("no WRDS ID is set"),
		"put WRDS_ID=your_user_name in .env or the environment, give --wrds-id, or run wrdsauth setup on a terminal")
)

// User returns the role that logs in. It never asks.
func (s *Server) User() (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.findUser()
}

// AskUser is User, but asks on a terminal for a WRDS ID that is missing.
func (s *Server) AskUser(ctx context.Context) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.askUser(ctx)
}

// findUser looks late, as an earlier stage of the pipe may just have saved a login.
func (s *Server) findUser() (string, error) {
	if s.user != "" {
		return s.user, nil
	}
	for _, name := range []string{"WRDS_ID", "WRDS_USER"} {
		if setting, err := settings.Find(name); err != nil {
			return "", err
		} else if setting.Value != "" {
			return s.setID(setting.Value, setting.Origin())
		}
	}
	file, err := s.PasswordFile()
	if err != nil {
		return "", err
	}
	users, err := file.Users(s.Key(""))
	if err != nil {
		return "", fault.Hint(errNoID, "%v", err)
	}
	for user := range users {
		if len(users) == 1 {
			return s.setID(user, "the user in "+file.Path)
		}
	}
	return "", errNoID
}

func (s *Server) askUser(ctx context.Context) (string, error) {
	user, err := s.findUser()
	if !errors.Is(err, errNoID) || !terminal.IsPresent() {
		return user, err
	}
	if user, err = terminal.Ask(ctx, "WRDS ID (your user name): "); err != nil {
		return "", err
	} else if user == "" {
		return "", errNoID
	}
	if _, err := s.setID(user, "the answer"); err != nil {
		return "", err
	}
	s.typedID = true
	return user, nil
}

// setID does not quote a bad ID, which may be a password in the wrong place.
func (s *Server) setID(id, origin string) (string, error) {
	if !wrdsIDPattern.MatchString(id) {
		return "", fault.Hint(fmt.Errorf("%s is not a WRDS ID", origin), "the ID is your WRDS user name, not an email address")
	}
	s.user = id
	return id, nil
}
