package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/deploy"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
)

// install creates what the charts of Ballast and simplyblock would, except the webhooks.
func (s *Sandbox) install(ctx context.Context) error {
	if err := s.CreateNamespace(ctx); err != nil || s.options.RealPods {
		return err
	}
	roles, rolesErr := ReadManifests("rbac")
	kinds, kindsErr := ReadManifests("crd")
	if err := errors.Join(rolesErr, kindsErr); err != nil {
		return err
	}
	if err := s.apply(ctx, roles...); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, crd := range kinds {
		group.Go(func() error { return s.installCRD(groupCtx, crd) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.CreateControlPlane(ctx)
}

// CreateNamespace creates the operator's namespace with the CSI driver's empty Secret, as simplyblock's chart does.
func (s *Testbed) CreateNamespace(ctx context.Context) error {
	if err := s.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}); err != nil {
		return fmt.Errorf("create the namespace: %w", err)
	}
	return s.Client.Create(ctx, &corev1.Secret{ObjectMeta: objectMeta(csi.SecretName)})
}

// CreateControlPlane creates the ControlPlane object and the Deployment with the command line, as simplyblock's chart does.
func (s *Testbed) CreateControlPlane(ctx context.Context) error {
	const image = "docker.io/simplyblock/simplyblock:sandbox"
	labels := map[string]string{"app": "simplyblock-admin-control"}
	admin := &appsv1.Deployment{ObjectMeta: objectMeta(labels["app"]), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "simplyblock-control", Image: image}}},
		},
	}}
	if err := s.Client.Create(ctx, admin); err != nil {
		return err
	}
	return s.Client.Create(ctx, &v1alpha1.ControlPlane{
		ObjectMeta: objectMeta(v1alpha1.ControlPlaneName),
		Spec:       v1alpha1.ControlPlaneSpec{Image: image},
	})
}

func (s *Sandbox) installCRD(ctx context.Context, manifest *unstructured.Unstructured) error {
	if err := s.Client.Create(ctx, manifest); err != nil {
		return fmt.Errorf("create the CRD %s: %w", manifest.GetName(), err)
	}
	return Until(ctx, func(ctx context.Context) error {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(manifest), &crd); err != nil {
			return err
		}
		if !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return fmt.Errorf("the CRD %s is not established", crd.Name)
		}
		// For its first seconds the API server delays each create of a new kind, to let its peers
		// catch up. It has none.
		apihelpers.FindCRDCondition(&crd, apiextensionsv1.Established).LastTransitionTime.Time = time.Now().Add(-time.Minute)
		if err := s.Client.Status().Update(ctx, &crd); err != nil {
			return err
		}
		_, err := s.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, crd.Spec.Versions[0].Name)
		return err
	})
}

// installWebhooks points the shipped webhooks at the operator's loopback address.
func (s *Sandbox) installWebhooks(ctx context.Context, address string) error {
	manifests, err := ReadManifests("webhook")
	if err != nil {
		return err
	}
	for _, manifest := range manifests {
		webhooks, _ := manifest.Object["webhooks"].([]any)
		for _, entry := range webhooks {
			if webhook, ok := entry.(map[string]any); ok {
				path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
				webhook["clientConfig"] = map[string]any{"url": "https://" + address + path, "caBundle": s.kube.PKI.CA}
			}
		}
	}
	return s.apply(ctx, manifests...)
}

// startControllers waits for the account without which no pod can be created.
func (s *Sandbox) startControllers(ctx context.Context) error {
	return s.kube.StartControllers(ctx, func(ctx context.Context) error {
		var err error
		for _, namespace := range []string{Namespace, metav1.NamespaceDefault} {
			err = errors.Join(err, s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{}))
		}
		return err
	})
}

// Apply applies YAML documents on the server. An object that names no namespace goes to Namespace.
func (s *Testbed) Apply(ctx context.Context, documents []byte) error {
	objects, err := decode(documents)
	if err != nil {
		return err
	}
	return s.apply(ctx, objects...)
}

func (s *Testbed) apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		if namespaced, _ := s.Client.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
			object.SetNamespace(Namespace)
		}
		err := s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("ballast-sandbox"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// ReadManifests returns the shipped objects of one folder of deploy.
func ReadManifests(folder string) ([]*unstructured.Unstructured, error) {
	files, err := fs.Glob(deploy.FS, folder+"/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []*unstructured.Unstructured
	for _, file := range files {
		content, readErr := deploy.FS.ReadFile(file)
		objects, decodeErr := decode(content)
		if err := errors.Join(readErr, decodeErr); err != nil {
			return nil, fmt.Errorf("read %s: %w", file, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func decode(documents []byte) ([]*unstructured.Unstructured, error) {
	const lookAhead = 4096
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(documents), lookAhead)
	var objects []*unstructured.Unstructured
	for {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("decode YAML: %w", err)
		case len(object.Object) > 0:
			objects = append(objects, object)
		}
	}
}

func objectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: name}
}
