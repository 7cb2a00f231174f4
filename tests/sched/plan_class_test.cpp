#include "base/text.h"
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Result<std::vector<PlanClass>> one_class(std::string_view inside) {
  return read_plan_classes(
      fmt::format("<plan_classes>\n<plan_class>\n<name>c</name>\n{}\n</plan_class></plan_classes>", inside),
      "spec.xml");
}

TEST(PlanClasses, ARefusalNamesTheRequirementAndTheValue) {
  const Host host{4, gib(8), 1e9, "AuthenticAMD", "EPYC", "fpu AVX2", "Debian [6.1.0-9-amd64|libc 2.36]"};
  Device card = gpu(kA, 4);
  card.fp32_to_fp64_ratio = 64;
  const std::string nvidia = "<gpu_type>nvidia</gpu_type>";
  const std::vector<std::pair<std::string, std::string>> cases{
      {nvidia + "<min_gpu_ram_mb>4096</min_gpu_ram_mb><min_nvidia_compcap>806</min_nvidia_compcap>", ""},
      {nvidia + "<min_gpu_ram_mb>8000</min_gpu_ram_mb>",
       "Card A: class c needs video memory of at least 8000 MiB (min_gpu_ram_mb), but this has 4096 MiB "
       "(spec.xml:2)"},
      {nvidia + "<max_nvidia_compcap>705</max_nvidia_compcap>",
       "at most 7.5 (max_nvidia_compcap), but this has 8.6"},
      {"<cuda/><min_cuda_version>13000</min_cuda_version>",
       "at least 13.0 (min_cuda_version), but this has 12.4"},
      {nvidia + "<min_driver_version>55055</min_driver_version>", "but this has 550.54"},
      {nvidia + "<opencl/><min_opencl_version>102</min_opencl_version><double_precision_fp/>", ""},
      {nvidia + "<opencl/><max_opencl_version>102</max_opencl_version>", "but this has 3.0"},
      {nvidia + "<min_gpu_fp64_flops>1e12</min_gpu_fp64_flops>", "but this has 156 GFLOPS"},
      {nvidia + "<gpudirect_rdma/>", "GPUDirect RDMA"},
      {nvidia + "<ngpus>2</ngpus>", "needs 2 cards at once, but only 1 can run it"},
      {"<gpu_type>amd</gpu_type><opencl/>", "an AMD card with OpenCL"},
      {"<opencl/>", "an OpenCL driver for the CPU"},
      {"<cpu_feature>avx2</cpu_feature><os_regex>Deb(ian)?</os_regex><user_id>4</user_id>", ""},
      {"<cpu_feature>avx</cpu_feature>", "a CPU with avx"},
      {"<min_libc_version>238</min_libc_version>", "but this has 2.36"},
      {"<min_os_version>60200</min_os_version>", "at least 6.2.0 (min_os_version), but this has 6.1.0"},
      {"<min_ncpus>8</min_ncpus>", "but this has 4"},
      {"<virtualbox/>", "VirtualBox"},
  };
  for (const auto& [inside, words] : cases) {
    const auto classes = one_class(inside);
    ASSERT_TRUE(classes) << classes.error().message;
    const std::string why = join(why_never(classes->at(0), host, {&card, 1}), "\n");
    EXPECT_EQ(why.empty(), words.empty()) << inside << why;
    EXPECT_THAT(why, HasSubstr(words));
  }
}

TEST(PlanClasses, PeerAccessMustHoldBetweenEveryTwoCards) {
  std::vector cards{gpu(kA), gpu(kB), gpu(kC)};
  link(cards[0], cards[1], 0);
  link(cards[1], cards[2], 0);
  PlanClass linked = one_class("<cuda/><ngpus>3</ngpus><peer_access/>")->at(0);
  EXPECT_THAT(why_never(linked, {}, cards), ElementsAre(HasSubstr("3 cards that reach each other's memory")));
  linked.ngpus = 2;
  EXPECT_THAT(why_never(linked, {}, cards), IsEmpty());
}

TEST(PlanClasses, MistakesGetTheirLineAndTheirMend) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"<cuda/><min_gpu_ram>8</min_gpu_ram>", "did you mean <min_gpu_ram_mb>?"},
      {"<cuda/><min_nvidia_compcap>8.6</min_nvidia_compcap>", "8.6 is 806"},
      {"<gpu_type>geforce</gpu_type>", "write nvidia, amd or intel"},
      {"<os_regex>(</os_regex>", "not a regular expression"},
      {"<min_gpu_ram_mb>8000</min_gpu_ram_mb>", "names none"},
      {"</plan_class><plan_class><name>c</name>", "line 2 already has a class c"},
  };
  for (const auto& [inside, words] : cases) {
    const auto classes = one_class(inside);
    ASSERT_FALSE(classes) << inside;
    EXPECT_THAT(classes.error().message, AllOf(HasSubstr("spec.xml:"), HasSubstr(words)));
  }
  EXPECT_THAT(find_class("cdua", {}).error().message, HasSubstr("cpu, mt, cuda, opencl"));
}

TEST(PlanClasses, ThreadsShrinkToFitMemory) {
  Rig rig{{}, 8, gib(4)};
  const auto classes = one_class(
      "<max_threads>16</max_threads><nthreads_cmdline/><mem_usage_per_cpu_mb>1024</mem_usage_per_cpu_mb>");
  const TaskId task = rig.add(rig.app("wide", classes->at(0), kLocal));
  rig.step();
  EXPECT_THAT(rig.live.at(task).usage.arguments, ElementsAre("--nthreads", "4", "--memory_size_mb", "4096"));
}

TEST(PlanClasses, AServersWordsGiveTheApi) {
  EXPECT_EQ(stated_class({"cuda120", "NVIDIA"}).api, Api::kCuda);
  EXPECT_EQ(stated_class({"FGRPopencl-nvidia", "NVIDIA"}).api, Api::kOpenCl);
  EXPECT_EQ(stated_class({"opencl_ati_102", "ATI"}).min_opencl_version, 102);
  EXPECT_EQ(stated_class({"opencl_nvidia_535", "NVIDIA"}).min_opencl_version, 0);
  EXPECT_THAT(why_never(stated_class({"asic", "miner"}), {}, {}), ElementsAre(HasSubstr("of type miner")));
}

}  // namespace
}  // namespace stoker::sched
