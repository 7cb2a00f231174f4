<!-- BOINC's client options. This file goes in the data directory. -->
<cc_config>
  <options>
    <!-- Leave the GPUs alone while one of these runs. -->
    <exclusive_gpu_app>blender</exclusive_gpu_app>
    <exclusive_gpu_app>Game.exe</exclusive_gpu_app>

    <!-- Keep one app off one card. Write a block for each card. Numbers shift when cards are added, which
         <deny> in stoker.xml does not. -->
    <exclude_gpu>
      <url>https://project.example/</url>
      <type>NVIDIA</type>
      <device_num>1</device_num>
      <app>sieve</app>
    </exclude_gpu>

    <report_results_immediately>1</report_results_immediately>
  </options>
</cc_config>
