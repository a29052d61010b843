package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bobbin/internal/cli/console"
	"bobbin/internal/client"
	"bobbin/internal/outcome/history"
	"bobbin/internal/sys/hadoopcmd"
)

// hadoopVersion is the release whose behaviour bobbin matches. mrjob reads it.
const hadoopVersion = "3.4.2"

// standInName returns hadoop, mapred or yarn if the program was started under that name.
func standInName(program string) (string, bool) {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
	return name, slices.Contains([]string{"hadoop", "mapred", "yarn"}, name)
}

// standIn does what the script of that name would.
func standIn(ctx context.Context, name string, typed []string) error {
	args := typed
	if len(args) > 1 && args[0] == "--config" {
		if err := os.Setenv("HADOOP_CONF_DIR", args[1]); err != nil {
			return err
		}
		args = args[2:]
	}
	if len(args) == 0 {
		return passOn(ctx, name, typed)
	}
	switch command, rest := name+" "+args[0], args[1:]; command {
	case "hadoop version", "mapred version", "yarn version":
		fmt.Printf("Hadoop %s\nbobbin %s, standing in for Hadoop\n", hadoopVersion, version)
		return nil
	case "hadoop fs", "hadoop dfs":
		return fileSystem(ctx, rest, func() error { return passOn(ctx, name, typed) })
	case "mapred streaming":
		return streaming(ctx, rest, true)
	case "hadoop jar", "yarn jar":
		if jobArgs, ok := streamingJarArgs(rest); ok {
			return streaming(ctx, jobArgs, true)
		}
	case "mapred job", "hadoop job", "yarn application", "yarn app":
		session, rest, err := openSession(rest)
		if err != nil {
			return err
		}
		defer session.Close()
		if len(rest) > 1 && rest[0] == "-kill" {
			return killAsHadoop(ctx, session, rest[1:], name == "yarn")
		}
	}
	return passOn(ctx, name, typed)
}

// streamingJarArgs goes by the jar's name and never opens it: clients name one that is empty or absent.
func streamingJarArgs(args []string) ([]string, bool) {
	if len(args) == 0 {
		return nil, false
	}
	if match, _ := path.Match("hadoop*streaming*.jar", strings.ToLower(filepath.Base(args[0]))); !match {
		return nil, false
	}
	// HadoopStreaming takes the name of a tool first.
	if args = args[1:]; len(args) > 0 && strings.EqualFold(args[0], "streamjob") {
		return args[1:], true
	}
	return args, len(args) == 0 || !strings.EqualFold(args[0], "dumptb") && !strings.EqualFold(args[0], "loadtb")
}

// exitHadoopCLI is the -1 with which Hadoop's command lines fail.
const exitHadoopCLI = 255

func killAsHadoop(ctx context.Context, session *client.Session, ids []string, asApplication bool) error {
	for _, id := range ids {
		jobID, err := history.ParseJobID(id)
		if err != nil {
			return &exitError{exitHadoopCLI, err}
		}
		status, err := session.Kill(ctx, jobID)
		if errors.Is(err, client.ErrUnknownJob) && !history.IsLocal(jobID) {
			status.State, err = history.Killed, session.KillApplication(ctx, jobID) // someone else's, or not bobbin's
		}
		switch {
		case err != nil:
			return &exitError{exitHadoopCLI, fmt.Errorf("cannot kill %s: %w", id, err)}
		case asApplication && status.State != history.Killed:
			fmt.Printf("Application %s has already finished \n", id)
		case asApplication:
			fmt.Printf("Killing application %s\n", id)
			console.NewPlain(os.Stderr).Log("INFO", "impl.YarnClientImpl", "Killed application "+id)
		case status.State != history.Killed:
			return &exitError{exitHadoopCLI, fmt.Errorf("could not kill the job %s, as it has already %s", id, strings.ToLower(string(status.State)))}
		default:
			fmt.Printf("Killed job %s\n", id)
		}
	}
	return nil
}

// passOn gives the command to the real program of that name.
func passOn(ctx context.Context, name string, args []string) error {
	program := hadoopcmd.Find(name)
	if program == "" || hadoopcmd.CameBack(args) {
		return fmt.Errorf("`%s` is not something that bobbin does, and there is no real `%s` on PATH to pass it to. "+
			"Under Hadoop's names bobbin takes: hadoop jar hadoop-streaming*.jar, hadoop fs, hadoop version, "+
			"mapred streaming, mapred job -kill, yarn application -kill", strings.Join(append([]string{name}, args[:min(len(args), 2)]...), " "), name)
	}
	command := hadoopcmd.Command(program, args)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = command.Process.Signal(syscall.SIGTERM) })()
	err := command.Wait()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return &exitError{status: exit.ExitCode() & 0xff}
	}
	return err
}
