variable "name" {
  type    = string
  default = "prod"
}

variable "nodes" {
  description = "The machines, by node name."
  type = map(object({
    host     = string
    port     = optional(number, 22)
    host_key = string
    roles    = optional(set(string), ["etcd", "controlplane", "worker"])
    labels   = optional(map(string), {})
  }))
}

variable "ssh_user" {
  type = string
}

variable "ssh_private_key" {
  type      = string
  ephemeral = true
  sensitive = true
}

variable "script_dir" {
  description = "Where the join script is kept on a machine while it runs. It holds the token, so others should not read there."
  type        = string
  default     = "."
}
