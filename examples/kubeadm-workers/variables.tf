variable "control_plane" {
  description = "A machine on which kubeadm init has run, or is running."
  type        = object({ name = string, host = string, port = optional(number, 22), host_key = string })
}

variable "workers" {
  description = "Machines with kubeadm installed. Changing one's image replaces it."
  type        = list(object({ name = string, host = string, port = optional(number, 22), host_key = string, image = optional(string) }))
}

variable "ssh_user" {
  description = "A user of all the machines who may use sudo without a password."
  type        = string
  default     = "ubuntu"
}

variable "ssh_private_key" {
  description = "That user's key."
  type        = string
  ephemeral   = true
  sensitive   = true
}

variable "kubeconfig_path" {
  description = "The administrator's kubeconfig on the control plane."
  type        = string
  default     = "/etc/kubernetes/admin.conf"
}

variable "tearing_down" {
  description = "Apply with true before destroying the whole cluster, so that no disruption budget can hold it up."
  type        = bool
  default     = false
}
