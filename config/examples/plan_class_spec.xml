<!-- What a local app needs of a card. This file goes beside the app's app.xml. -->
<plan_classes>
  <plan_class>
    <name>large_cuda</name>
    <gpu_type>nvidia</gpu_type>
    <cuda/>
    <!-- Versions are written as one number: this is compute capability 8.0. -->
    <min_nvidia_compcap>800</min_nvidia_compcap>
    <!-- Two tasks share a card if it has the memory for both. -->
    <ngpus>0.5</ngpus>
    <gpu_ram_used_mb>10000</gpu_ram_used_mb>
  </plan_class>
</plan_classes>
