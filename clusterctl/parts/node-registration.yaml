nodeRegistration:
  name: '{{ ds.meta_data["local_hostname"] }}'
  kubeletExtraArgs:
    - name: cloud-provider
      value: external
