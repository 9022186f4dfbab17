package v1alpha1

import xpv1 "github.com/crossplane/crossplane-runtime/apis/common/v1"

// These methods make ClusterRegistration a Crossplane managed resource. It has
// no ProviderConfig, connection details or policies, so its spec leaves those
// fields out rather than accept and ignore them.

// GetCondition returns the condition of the given type.
func (r *ClusterRegistration) GetCondition(t xpv1.ConditionType) xpv1.Condition {
	return r.Status.GetCondition(t)
}

// SetConditions replaces the conditions of the given types.
func (r *ClusterRegistration) SetConditions(c ...xpv1.Condition) { r.Status.SetConditions(c...) }

// GetDeletionPolicy returns Delete, because deleting a registration always detaches its cluster.
func (*ClusterRegistration) GetDeletionPolicy() xpv1.DeletionPolicy { return xpv1.DeletionDelete }

// SetDeletionPolicy does nothing.
func (*ClusterRegistration) SetDeletionPolicy(xpv1.DeletionPolicy) {}

// GetManagementPolicies allows every action.
func (*ClusterRegistration) GetManagementPolicies() xpv1.ManagementPolicies {
	return xpv1.ManagementPolicies{xpv1.ManagementActionAll}
}

// SetManagementPolicies does nothing.
func (*ClusterRegistration) SetManagementPolicies(xpv1.ManagementPolicies) {}

// GetProviderConfigReference returns nil.
func (*ClusterRegistration) GetProviderConfigReference() *xpv1.Reference { return nil }

// SetProviderConfigReference does nothing.
func (*ClusterRegistration) SetProviderConfigReference(*xpv1.Reference) {}

// GetWriteConnectionSecretToReference returns nil.
func (*ClusterRegistration) GetWriteConnectionSecretToReference() *xpv1.SecretReference { return nil }

// SetWriteConnectionSecretToReference does nothing.
func (*ClusterRegistration) SetWriteConnectionSecretToReference(*xpv1.SecretReference) {}

// GetPublishConnectionDetailsTo returns nil.
func (*ClusterRegistration) GetPublishConnectionDetailsTo() *xpv1.PublishConnectionDetailsTo {
	return nil
}

// SetPublishConnectionDetailsTo does nothing.
func (*ClusterRegistration) SetPublishConnectionDetailsTo(*xpv1.PublishConnectionDetailsTo) {}
