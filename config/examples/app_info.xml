<!-- Your own build of a project's app, in place of the project's. This file and the program go in the
     project's folder, under projects/. It is read when the daemon starts. -->
<app_info>
  <app>
    <!-- As the project calls it. -->
    <name>sieve</name>
  </app>
  <file_info>
    <name>sieve_cuda</name>
    <executable/>
  </file_info>
  <app_version>
    <app_name>sieve</app_name>
    <version_num>100</version_num>
    <plan_class>cuda</plan_class>
    <!-- The version of BOINC's library that the program is linked with. -->
    <api_version>7.20.5</api_version>
    <coproc>
      <type>NVIDIA</type>
      <count>1</count>
    </coproc>
    <file_ref>
      <file_name>sieve_cuda</file_name>
      <main_program/>
    </file_ref>
  </app_version>
</app_info>
