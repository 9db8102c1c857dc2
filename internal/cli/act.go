package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/cli/screen"
)

const (
	fieldOwner = client.FieldOwner("kubectl-ballast")
	// maxStem leaves room for a suffix in a name that can also be a label's value.
	maxStem = 46
)

// acting holds the flags of the commands that change something.
type acting struct {
	output
	dryRun  choice
	wait    bool
	timeout time.Duration
	name    string
}

func (a *acting) bind(command *cobra.Command) {
	a.output.bind(command, "name")
	a.dryRun.value = "none"
	a.dryRun.bind(command, "dry-run", "", "change nothing; only print, or also have the server check", "none", "client", "server")
	command.Flags().Lookup("dry-run").NoOptDefVal = "client"
	command.Flags().BoolVar(&a.wait, "wait", true, "follow the work to its end")
	command.Flags().DurationVar(&a.timeout, "timeout", 0, "stop following after this long, and exit 1; the work goes on")
}

// bindCreating is bind for a command that creates a resource.
func (a *acting) bindCreating(command *cobra.Command) {
	a.bind(command)
	command.Flags().StringVar(&a.name, "name", "", "name of the resource to create (default: generated)")
}

func (a *acting) isDryRun() bool  { return a.dryRun.value != "none" }
func (a *acting) following() bool { return a.wait && !a.isDryRun() }

// log is where words for people go.
func (a *acting) log(s *session) *screen.Screen {
	if a.forPrograms() {
		return s.err
	}
	return s.out
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// meta names a new resource. One that is only printed needs a whole name, as Git does.
func (a *acting) meta(namespace, verb, subject string) metav1.ObjectMeta {
	stem := notInNames.ReplaceAllString(verb+"-"+subject, "-")
	stem = strings.TrimRight(stem[:min(len(stem), maxStem)], "-") + "-"
	if a.name == "" && a.dryRun.value != "client" {
		return metav1.ObjectMeta{Namespace: namespace, GenerateName: stem}
	}
	return metav1.ObjectMeta{Namespace: namespace, Name: cmp.Or(a.name, stem+time.Now().UTC().Format("20060102-150405"))}
}

// create creates an operation, and follows it.
func (a *acting) create(ctx context.Context, s *session, obj client.Object) error {
	if err := a.submit(ctx, s, obj); err != nil {
		return err
	}
	return a.conclude(ctx, s, obj)
}

func (a *acting) submit(ctx context.Context, s *session, obj client.Object) error {
	if problems := validation.IsDNS1123Subdomain(a.name); a.name != "" && len(problems) > 0 {
		return fmt.Errorf("--name is %q; use lower-case letters, digits, - and . only, and at most 253 of them", a.name)
	}
	var err error
	switch a.dryRun.value {
	case "none":
		err = s.Create(ctx, obj, fieldOwner)
	case "server":
		err = s.Create(ctx, obj, fieldOwner, client.DryRunAll)
	}
	if apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%s exists already, and an operation runs only once; choose another --name", s.Ref(obj))
	} else if err != nil {
		return err
	}
	a.announce(s, obj, "created in "+obj.GetNamespace())
	return nil
}

// conclude follows an operation that has been submitted, and prints it, as far as the flags ask.
func (a *acting) conclude(ctx context.Context, s *session, obj client.Object) (err error) {
	if a.following() {
		err = a.follow(ctx, s, obj)
	}
	return cmp.Or(a.print(s, obj), err)
}

// annotate sets an object's annotations, and removes those that are nil.
func (a *acting) annotate(ctx context.Context, s *session, obj client.Object, annotations map[string]*string, outcome string) error {
	var change struct {
		Metadata struct {
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	change.Metadata.Annotations = annotations
	patch, err := json.Marshal(change)
	if err == nil {
		err = a.patch(ctx, s, obj, patch)
	}
	if err == nil {
		a.announce(s, obj, outcome)
	}
	return err
}

// patch applies a merge patch. In a client's dry run, obj becomes what the server would make of it.
func (a *acting) patch(ctx context.Context, s *session, obj client.Object, patch []byte) error {
	switch a.dryRun.value {
	case "none":
		return s.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch), fieldOwner)
	case "server":
		return s.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch), fieldOwner, client.DryRunAll)
	}
	document, err := json.Marshal(obj)
	if err == nil {
		document, err = jsonpatch.MergePatch(document, patch)
	}
	if err != nil {
		return err
	}
	obj.SetAnnotations(nil) // Decoding would keep those that the patch removes.
	return json.Unmarshal(document, obj)
}

func (a *acting) announce(s *session, obj client.Object, outcome string) {
	switch {
	case !a.isDryRun():
		a.log(s).Printf("%s %s", s.Ref(obj), outcome)
	case !a.forPrograms():
		s.out.Printf("%s %s (%s dry run)", s.Ref(obj), outcome, a.dryRun.value)
	}
}

// print writes the object if -o asks for it. A dry run leaves out what does not belong in Git.
func (a *acting) print(s *session, obj client.Object) error {
	kind := s.Kind(obj)
	if a.value == "name" {
		s.out.Printf("%s/%s", strings.ToLower(kind.GroupKind().String()), obj.GetName())
	}
	if a.value != "json" && a.value != "yaml" {
		return nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	manifest := unstructured.Unstructured{Object: fields}
	manifest.SetGroupVersionKind(kind)
	manifest.SetManagedFields(nil)
	if a.isDryRun() {
		delete(fields, "status")
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "generateName", "finalizers"} {
			unstructured.RemoveNestedField(fields, "metadata", field)
		}
	}
	return a.encode(s.out, fields)
}

// destination takes a command's last argument from either --to or its place.
func destination(flag string, args []string, what string) (string, error) {
	switch {
	case flag != "" && len(args) > 1:
		return "", fmt.Errorf("both %q and --to name the %s; give one", args[1], what)
	case len(args) > 1:
		return args[1], nil
	}
	return flag, nil
}
